-- One row is an item that is relevant to a user under the catalogue protocol. A unit is a user.
select
    cast(dense_rank() over (order by firsts.user_id) - 1 as integer) as unit_index,
    firsts.user_id,
    cast(null as varchar) as surface,
    firsts.item_id,
    coded_items.item_code,
    coded_items.item_group,
    firsts.is_relevant
from first_engagements as firsts
inner join coded_items on firsts.item_id = coded_items.item_id
where firsts.is_relevant
order by unit_index, coded_items.item_code
