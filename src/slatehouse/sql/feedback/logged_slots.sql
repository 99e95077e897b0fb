-- One row is an impression from the cutoff on, in a fixed order. Beyond max_rows impressions, whole
-- visitors are sampled.
-- Parameters: cutoff, max_rows
with later as (
    select
        slate_id,
        user_id,
        item_id,
        surface,
        position,
        propensity,
        clicked,
        coalesce(is_random, false) as is_random,
        hash(coalesce(user_id, slate_id)) as visitor_key
    from impressions
    where shown_at >= $cutoff
),

sampling as (
    select coalesce(1 + (count(*) - 1) // $max_rows, 1) as stride
    from later
)

select
    dense_rank() over (order by visitor_key) as cluster,
    user_id,
    item_id,
    surface,
    position,
    max(position) over (partition by slate_id) as last_position,
    propensity,
    clicked,
    is_random
from later
where visitor_key % (select sampling.stride from sampling) = 0
order by all
