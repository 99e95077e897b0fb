-- One row is an item's text and own vector, in the order of the id map.
select
    concat_ws(' ', items.title, items.text) as text,
    items.category,
    items.embedding
from catalogue
left join items on catalogue.item_id = items.item_id
order by catalogue.item_index
