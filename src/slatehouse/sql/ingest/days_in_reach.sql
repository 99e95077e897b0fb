-- One row is a day that has times within the attribution window before a delivered row.
-- Parameters: window
with hours as (
    select
        min(__at) as first_at,
        max(__at) as last_at
    from delivered
    group by epoch_us(__at) // 3600000000
)

select distinct
    unnest(generate_series(
        make_timestamptz(epoch_us(first_at) - $window)::date, last_at::date, interval 1 day
    ))::date as day
from hours
