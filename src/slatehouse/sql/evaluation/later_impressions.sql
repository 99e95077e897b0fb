-- One row is an impression in the evaluated period, in a fixed order.
-- Parameters: cutoff
select
    row_number() over (order by slate_id, item_id, shown_at, user_id, clicked) - 1 as row_index,
    slate_id,
    user_id,
    item_id,
    shown_at,
    surface,
    clicked,
    coalesce(viewed, true) or clicked or dismissed as was_seen,
    coalesce(is_random, false) as is_random
from impressions
where shown_at >= $cutoff
order by row_index
