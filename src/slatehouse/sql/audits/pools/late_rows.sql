-- One row is a row shown at or after the cutoff, by its own account or by the logs'.
-- Parameters: cutoff
select
    slate_id,
    user_id,
    item_id,
    shown_at,
    logged_at
from pool_rows
where shown_at >= $cutoff or logged_at >= $cutoff
