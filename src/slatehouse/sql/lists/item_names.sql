-- One row is the words by which an item is recognised, in the order of the id map.
select coalesce(items.title, left(items.text, 300)) as name
from catalogue
left join items on catalogue.item_id = items.item_id
order by catalogue.item_index
