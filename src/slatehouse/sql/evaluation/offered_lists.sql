-- One row is a slot in someone's lists, numbered from 1 with no gap. A repeated item counts once,
-- at its best rank. Equal ranks are ordered by a hash of user and item.
-- Parameters: depth
with distinct_items as (
    select
        user_id,
        item_id,
        min(rank) as given_rank
    from offered
    group by user_id, item_id
),

numbered as (
    select
        user_id,
        item_id,
        row_number() over (
            partition by user_id order by given_rank, hash(concat(user_id, ' ', item_id))
        ) as place
    from distinct_items
)

select
    user_id,
    item_id,
    cast(place as integer) as rank
from numbered
where place + 0 <= $depth  -- The sum keeps DuckDB from a top-n aggregate, which cannot spill.
