-- One row is a label that rests on a click or a dismissal from the cutoff or later.
-- Parameters: cutoff
select
    slate_id,
    user_id,
    item_id,
    clicked_at,
    dismissed_at
from pool_rows
where
    (label = 1 and clicked_at >= $cutoff)
    or (label_kind = 'dismissed' and dismissed_at >= $cutoff)
