-- One row is a slot of a list, by number. unit_index is null for a user with no relevant item.
-- Rows of `lists` with no user are the fallback list, for units that are not known users.
-- Parameters: depth, unknown_code
with slots as (
    select
        lists.user_id,
        lists.rank,
        coalesce(coded_items.item_code, $unknown_code) as item_code
    from lists
    left join coded_items on lists.item_id = coded_items.item_id
    where lists.rank <= $depth
)

select
    units.unit_index,
    slots.rank,
    slots.item_code
from slots
anti join uncounted_users on slots.user_id = uncounted_users.user_id
left join units on slots.user_id = units.user_id
where slots.user_id is not null
union all
select
    units.unit_index,
    slots.rank,
    slots.item_code
from units
cross join slots
where slots.user_id is null and not units.is_active
