-- One row is a day, with the age of the items at the moments they were shown.
-- Parameters: first_day
with births as (
    select distinct
        item_id,
        born_at
    from item_spans
),

aged as (
    select
        cast(impressions.shown_at as date) as day,
        greatest(epoch(impressions.shown_at) - epoch(births.born_at), 0) / 86400 as age_days
    from impressions
    inner join births on impressions.item_id = births.item_id
    where impressions.shown_at >= cast($first_day as timestamptz)
)

select
    day,
    count(*) as n,
    median(age_days) as median_age_days
from aged
group by day
