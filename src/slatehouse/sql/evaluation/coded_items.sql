-- One row is an item known at the cutoff or met in the evaluated period, with a number and a group.
-- The head is the fewest items that hold half of the engagements; new items have none.
-- Parameters: unknown_code
with grouped as (
    select
        item_id,
        item_index,
        is_eligible,
        case
            when engaged_users = 0 then 'new_items'
            when
                2 * (sum(engaged_users) over most_engaged_first - engaged_users)
                < sum(engaged_users) over ()
                then 'head_items'
            else 'tail_items'
        end as item_group
    from known_items
    where item_id is not null
    window most_engaged_first as (order by engaged_users desc, item_index asc)
),

unknown_items as (
    select item_id from later_impressions
    union
    select item_id from first_engagements
    except
    select item_id from grouped
)

select
    item_id,
    item_index as item_code,
    is_eligible,
    item_group
from grouped
union all
select
    item_id,
    cast($unknown_code + row_number() over (order by item_id) as integer) as item_code,
    false as is_eligible,
    'new_items' as item_group
from unknown_items
