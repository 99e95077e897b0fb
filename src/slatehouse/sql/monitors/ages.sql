-- One row is a day, with the age of the items at the moments they were shown.
-- Parameters: first_day, new_days
with births as (
    select distinct
        item_id,
        born_at
    from item_spans
),

aged as (
    select
        slots.day,
        greatest(epoch(slots.shown_at) - epoch(births.born_at), 0) / 86400 as age_days
    from slots
    inner join births on slots.item_id = births.item_id
    where slots.day >= $first_day
),

summarised as (
    select
        day,
        count(*) as n,
        quantile_cont(age_days, [0.5, 0.9]) as quantiles,
        count(*) filter (where age_days < $new_days) as new_count
    from aged
    group by day
)

select
    day,
    n,
    quantiles[1] as median_age_days,
    quantiles[2] as p90_age_days,
    new_count / n as new_item_share
from summarised
