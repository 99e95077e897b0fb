-- One row is an item that holds slots on a day.
select
    day,
    item_id,
    count(*) as slot_count
from slots
group by day, item_id
