-- One row is a day with a slate whose id a changed delivery uses no later, which may change who
-- used that id first.
with claims as (
    select
        slate_id,
        min(day) as first_day
    from changed_slates
    group by slate_id
)

select distinct slates.day
from slates
inner join claims on slates.slate_id = claims.slate_id
where slates.day >= claims.first_day
