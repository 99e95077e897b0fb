-- One row is a user and an item that the user engaged with or dismissed before the cutoff.
-- Parameters: cutoff
with logged as (
    select
        user_id,
        item_id,
        case when clicked_at < $cutoff then clicked_at end as engaged_at,
        case when dismissed_at < $cutoff then dismissed_at end as dismissed_at
    from impressions
    where clicked or dismissed
    union all
    select
        user_id,
        item_id,
        case when meaning = 'engagement' then event_at end as engaged_at,
        case when meaning = 'dismissal' then event_at end as dismissed_at
    from events
    where event_at < $cutoff
)

select
    user_id,
    item_id,
    min(engaged_at) as first_engaged_at,
    max(dismissed_at) as last_dismissed_at
from logged
where user_id is not null and coalesce(engaged_at, dismissed_at) is not null
group by user_id, item_id
