-- One row is an item that came on screen in a slate with both a chosen and an unchosen item.
-- A unit is a slate.
-- Parameters: only_random
with shown_items as (
    select
        slate_id,
        item_id,
        min(user_id) as user_id,
        min(surface) as surface,
        min(row_index) as row_index,
        bool_or(clicked) as is_relevant
    from later_impressions
    where was_seen and (is_random or not $only_random)
    group by slate_id, item_id
),

contested as (
    select *
    from shown_items
    qualify
        bool_or(is_relevant) over (partition by slate_id)
        and not bool_and(is_relevant) over (partition by slate_id)
)

select
    cast(dense_rank() over (order by contested.slate_id) - 1 as integer) as unit_index,
    contested.user_id,
    contested.surface,
    coded_items.item_code,
    coded_items.item_group,
    contested.is_relevant,
    contested.row_index,
    hash(concat(contested.slate_id, ' ', contested.item_id)) as tie_key
from contested
inner join coded_items on contested.item_id = coded_items.item_id
order by unit_index, coded_items.item_code
