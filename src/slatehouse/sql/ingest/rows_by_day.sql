-- One row is a day on which a delivery has rows.
-- Finding a local day is slow, so it is done once a minute rather than once a row.
with minutes as (
    select
        min(__at) as first_at,
        count(*) as row_count
    from delivered
    group by epoch_us(__at) // 60000000
)

select
    first_at::date as day,
    sum(row_count) as row_count
from minutes
group by first_at::date
order by day
