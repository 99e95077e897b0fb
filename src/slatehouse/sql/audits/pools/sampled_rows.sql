-- One row is a row whose label is not that of a click, a pass or a dismissal.
select
    slate_id,
    user_id,
    item_id,
    label,
    label_kind
from pool_rows
where
    label not in (0, 1)
    or label_kind not in ('clicked', 'ignored', 'dismissed')
    or (label_kind = 'clicked') != (label = 1)
