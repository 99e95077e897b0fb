-- One row is a log that has rows, with its oldest and newest time, whatever the cutoff.
with logged as (
    select
        'impressions' as log,
        shown_at as logged_at
    from impressions
    union all
    select
        'events' as log,
        event_at as logged_at
    from events
)

select
    log,
    min(logged_at) as starts_at,
    max(logged_at) as ends_at
from logged
group by log
