-- One row is an item's chosen columns as text, in the order of the id map: the version known at
-- as_of, or the first version of an item that came later.
-- Parameters: as_of, wanted
with chosen_versions as (
    select *
    from item_versions
    qualify row_number() over (
        partition by item_id
        order by
            case when known_from < $as_of then known_from end desc nulls last,
            known_from asc nulls first
    ) = 1
),

in_order as (
    select chosen_versions.*
    from catalogue
    left join chosen_versions on catalogue.item_id = chosen_versions.item_id
    order by catalogue.item_index
)

select cast(columns(lambda name: list_contains($wanted, name)) as varchar)  -- noqa: AL03, RF02
from in_order
