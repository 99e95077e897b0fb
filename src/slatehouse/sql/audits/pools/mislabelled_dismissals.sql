-- One row is a dismissal labelled as something else, or the reverse.
select
    slate_id,
    user_id,
    item_id,
    label,
    label_kind,
    dismissed_at
from pool_rows
where
    (was_dismissed and (label = 1 or label_kind != 'dismissed'))
    or (label_kind = 'dismissed' and dismissed_at is null)
