-- The one row holds the oldest and the newest log time before the cutoff, in epoch seconds.
-- Parameters: cutoff
with logged as (
    select shown_at as logged_at from impressions
    union all
    select event_at as logged_at from events
)

select
    epoch(min(logged_at)) as first_second,
    epoch(max(logged_at)) as newest_second
from logged
where logged_at < $cutoff
