-- One row is a user in the logs before the cutoff.
-- Parameters: cutoff
with logged as (
    select
        user_id,
        shown_at as logged_at
    from impressions
    union all
    select
        user_id,
        event_at as logged_at
    from events
)

select
    user_id,
    max(logged_at) as last_logged_at
from logged
where logged_at < $cutoff and user_id is not null
group by user_id
