-- One row is an engagement or a dismissal, from either log. A click that was attributed from an
-- event appears twice, once with each value of is_event.
select
    user_id,
    item_id,
    event_at as reacted_at,
    meaning,
    weight,
    true as is_event
from events
where meaning != 'nothing'
union all
select
    user_id,
    item_id,
    clicked_at as reacted_at,
    'engagement' as meaning,
    1.0 as weight,
    false as is_event
from impressions
where clicked
union all
select
    user_id,
    item_id,
    dismissed_at as reacted_at,
    'dismissal' as meaning,
    0.0 as weight,
    false as is_event
from impressions
where dismissed
