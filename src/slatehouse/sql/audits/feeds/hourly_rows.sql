-- One row is a local hour of a log. Rows come in bursts, so visits measure the size of the sample.
-- Parameters: since, cutoff
with logged as (
    select
        'impressions' as log,
        shown_at as logged_at,
        coalesce(user_id, slate_id) as visitor
    from impressions
    union all
    select
        'events' as log,
        event_at as logged_at,
        coalesce(user_id, cast(epoch_us(event_at) as varchar)) as visitor
    from events
),

-- Every zone's offset is a whole number of quarter hours, and converting each row would be slow.
quarters as (
    select
        log,
        epoch_us(logged_at) // 900000000 as quarter_number,
        count(*) as row_count,
        least(approx_count_distinct(visitor), count(*)) as visit_count
    from logged
    where logged_at >= $since and logged_at < $cutoff
    group by log, quarter_number
)

select
    log,
    cast(to_timestamp(quarter_number * 900) as date) as day,
    hour(to_timestamp(quarter_number * 900)) as hour,
    cast(sum(row_count) as bigint) as row_count,
    cast(sum(visit_count) as bigint) as visit_count
from quarters
group by log, day, hour
