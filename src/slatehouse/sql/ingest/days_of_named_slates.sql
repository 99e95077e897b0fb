-- One row is a day with a slate that a delivered event names.
-- Parameters: days
with named as (
    select
        slate_id,
        min(event_at)::date as first_day
    from delivered
    group by slate_id
)

select distinct slates.day
from slates
inner join named on slates.slate_id = named.slate_id
where slates.day >= named.first_day - $days::integer
