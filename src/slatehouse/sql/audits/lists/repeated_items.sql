-- One row is an item that a list holds more than once.
select
    owner_id,
    item_id,
    count(*) as times
from listed
group by owner_id, item_id
having count(*) > 1
