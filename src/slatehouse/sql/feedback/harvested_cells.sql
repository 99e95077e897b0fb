-- One row is a position at which an item was shown on a day. A stratum is the item on that day.
-- Beyond max_rows impressions, whole strata are sampled.
-- Parameters: groups, max_rows
with sampling as (
    select 1 + count(*) // $max_rows as stride
    from placed_impressions
),

sampled as (
    select
        surface,
        position,
        is_chosen,
        hash(item_id) as item_key,
        hash(item_id || day) as stratum
    from placed_impressions
    where stratum % (select sampling.stride from sampling) = 0
)

select
    surface,
    cast(item_key % $groups as integer) as group_index,
    item_key,
    stratum,
    position,
    count(*) as shown,
    count(*) filter (where is_chosen) as clicks
from sampled
group by all
order by all
