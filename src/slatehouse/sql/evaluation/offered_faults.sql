-- The one row counts the rows of someone's lists and those that lack a readable value, and says
-- whether each list's ranks run from 1 to its length.
with lists as (
    select
        count(*) as length,
        count(*) filter (where user_id is null or item_id is null or rank is null) as unreadable,
        min(rank) = 1 and max(rank) = count(*) as is_numbered
    from offered
    group by user_id
)

select
    sum(length) as row_count,
    sum(unreadable) as unreadable_count,
    bool_and(is_numbered) as is_numbered
from lists
