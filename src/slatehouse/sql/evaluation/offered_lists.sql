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

tops as (
    select
        user_id,
        min_by(
            item_id,
            given_rank * (cast(1 as hugeint) << 64) + hash(concat(user_id, ' ', item_id)),
            $depth
        ) as item_ids
    from distinct_items
    group by user_id
)

select
    user_id,
    unnest(item_ids) as item_id,
    cast(generate_subscripts(item_ids, 1) as integer) as rank
from tops
