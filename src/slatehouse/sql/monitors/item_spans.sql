-- One row is a stretch of time in an item's life, and whether it was on offer then: a version of a
-- catalogue item, or with no catalogue, all the time since its first appearance. Null is no bound.
-- Parameters: has_catalogue
with versions as (
    select
        item_id,
        is_listed and not coalesce(blocked, false) as is_offered,
        greatest(known_from, published_at) as starts_at,
        least(
            expires_at, lead(known_from) over (partition by item_id order by known_from nulls first)
        ) as ends_at,
        arg_max(published_at, coalesce(known_from, '-infinity')) over (partition by item_id)
            as published_at,
        arg_max(category, coalesce(known_from, '-infinity')) over (partition by item_id) as category
    from items
)

select
    coalesce(versions.item_id, first_appearances.item_id) as item_id,
    coalesce(versions.published_at, first_appearances.first_logged_at) as born_at,
    coalesce(versions.is_offered, not $has_catalogue) as is_offered,
    case when $has_catalogue then versions.starts_at else first_appearances.first_logged_at end
        as starts_at,
    versions.ends_at,
    versions.category
from versions
full join first_appearances on versions.item_id = first_appearances.item_id
