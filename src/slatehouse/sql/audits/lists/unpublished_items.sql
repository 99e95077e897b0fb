-- One row is a listed item that is published at or after the cutoff.
-- Parameters: cutoff
select
    listed.owner_id,
    listed.item_id,
    known_items.published_at
from listed
inner join known_items on listed.item_id = known_items.item_id
where known_items.published_at >= $cutoff
