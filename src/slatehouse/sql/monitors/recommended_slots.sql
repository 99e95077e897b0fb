-- One row is a slot of a release's lists, as one of the `recommended` stream.
-- Parameters: day
select
    cast($day as date) as day,
    user_id as list_id,
    item_id,
    cutoff as shown_at,
    is_random,
    cast(null as boolean) as clicked
from recommendations
