-- One row is a listed item that neither the catalogue nor the logs had named by the cutoff.
select
    listed.owner_id,
    listed.item_id
from listed
anti join known_items on listed.item_id = known_items.item_id
