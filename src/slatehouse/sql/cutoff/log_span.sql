-- The one row holds the times of the oldest and the newest log row.
with logged as (
    select shown_at as logged_at from impressions
    union all
    select event_at as logged_at from events
)

select
    min(logged_at) as first_at,
    max(logged_at) as newest_at
from logged
