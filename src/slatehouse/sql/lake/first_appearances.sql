-- One row is an item in either log, with when it first appeared.
with logged as (
    select
        item_id,
        shown_at as logged_at
    from impressions
    union all
    select
        item_id,
        event_at as logged_at
    from events
)

select
    item_id,
    min(logged_at) as first_logged_at
from logged
group by item_id
