-- One row is a slot of a user's list, with every source that proposed its item.
-- Parameters: user_id
select
    slots.rank,
    slots.item_id,
    case when slots.is_random then slots.source else coalesce(proposed.sources, slots.source) end
        as sources,
    slots.score
from recommendations as slots
left join candidates as proposed on proposed.user_id = $user_id and slots.item_id = proposed.item_id
where slots.user_id = $user_id
order by slots.rank
