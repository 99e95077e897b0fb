-- The one row counts the rows of someone's lists, and those that lack a readable value.
select
    count(*) as row_count,
    count(*) filter (where user_id is null or item_id is null or rank is null) as unreadable_count
from offered
