-- One row is an item that the catalogue or the logs named before the cutoff, as it stood then.
-- Parameters: cutoff, has_catalogue
with versions as (
    select *
    from items
    where coalesce(known_from < $cutoff, true)
    qualify rank() over (partition by item_id order by known_from desc nulls last) = 1
),

logged as (
    select
        item_id,
        shown_at as logged_at
    from impressions
    union all
    select
        item_id,
        event_at as logged_at
    from events
),

logged_items as (
    select
        item_id,
        min(logged_at) as first_logged_at
    from logged
    where logged_at < $cutoff
    group by item_id
)

select
    coalesce(versions.item_id, logged_items.item_id) as item_id,
    logged_items.first_logged_at,
    versions.published_at,
    versions.expires_at,
    coalesce(versions.is_listed, not $has_catalogue) as is_listed,
    coalesce(versions.blocked, false) as blocked,
    list_transform(versions.regions, lambda region: lower(region)) as regions,  -- noqa: RF02
    versions.min_age
from versions
full join logged_items on versions.item_id = logged_items.item_id
