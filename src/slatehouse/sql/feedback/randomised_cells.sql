-- One row is a position in a stratum of impressions that a lottery placed. Within a stratum, every
-- position gets equally good items. An item is strong if the other half of the visitors chose it
-- more often than average, so that no row decides its own class.
-- Parameters: groups
with randomised as (
    select
        surface,
        position,
        item_id,
        is_chosen,
        is_random,
        visitor_key % $groups as group_index,
        case when is_shuffled then count(*) over (partition by slate_id) else 0 end as slate_length
    from placed_impressions
    where is_random or is_shuffled
),

item_halves as (
    select
        item_id,
        visitor_key % 2 as half,
        count(*) as shown,
        count(*) filter (where is_chosen) as clicks
    from placed_impressions
    where exists (select 1 from randomised)
    group by item_id, half
),

strong_items as (
    select
        item_id,
        1 - half as half
    from item_halves
    qualify clicks * sum(shown) over () > shown * sum(clicks) over ()
),

cells as (
    select
        randomised.surface,
        randomised.group_index,
        randomised.is_random,
        randomised.slate_length,
        randomised.position,
        strong_items.item_id is not null as is_strong,
        count(*) as shown,
        count(*) filter (where randomised.is_chosen) as clicks
    from randomised
    left join strong_items
        on
            randomised.item_id = strong_items.item_id
            and randomised.group_index % 2 = strong_items.half
    group by all
)

select
    surface,
    cast(group_index as integer) as group_index,
    hash(group_index, is_random, slate_length, is_strong) as stratum,
    is_strong,
    position,
    shown,
    clicks
from cells
order by all
