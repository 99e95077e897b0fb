-- One row is a negative that the user clicked and did not dismiss.
select
    slate_id,
    user_id,
    item_id,
    clicked_at
from pool_rows
where label = 0 and was_clicked and not was_dismissed
