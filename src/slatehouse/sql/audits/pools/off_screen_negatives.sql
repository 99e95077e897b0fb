-- One row is a negative that was logged, but never came on screen.
select
    slate_id,
    user_id,
    item_id
from pool_rows
where label = 0 and not came_on_screen and not was_dismissed
