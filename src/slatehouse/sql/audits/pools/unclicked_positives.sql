-- One row is a positive with no click in the logs.
select
    slate_id,
    user_id,
    item_id
from pool_rows
where label = 1 and clicked_at is null
