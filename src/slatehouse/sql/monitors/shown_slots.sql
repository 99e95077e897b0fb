-- One row is an impression, as a slot of the `shown` stream.
-- Parameters: first_day
select
    cast(shown_at as date) as day,
    slate_id as list_id,
    item_id,
    shown_at,
    is_random,
    clicked
from impressions
where shown_at >= cast($first_day as timestamptz)
