-- One row is an item in the catalogue or the logs. The last row stands for any unknown item.
-- With a catalogue, only its items are listed; the others still teach the models.
-- Parameters: cutoff, has_catalogue
with logged as (
    select * from first_appearances
    union all
    select
        null as item_id,
        null as first_logged_at
),

described as (
    select
        coalesce(items.item_id, logged.item_id) as item_id,
        items.title,
        items.category,
        items.expires_at,
        items.regions,
        items.min_age,
        coalesce(items.blocked, false) as blocked,
        coalesce(items.published_at, logged.first_logged_at, $cutoff) as born_at,
        coalesce(items.is_listed, not $has_catalogue) as is_listed
    from items
    full join logged on items.item_id = logged.item_id
)

select
    cast(row_number() over (order by item_id nulls last) - 1 as integer) as item_index,
    item_id,
    title,
    category,
    cast(
        case when category is null then 0 else dense_rank() over (order by category nulls last) end
        as integer
    ) as category_index,
    epoch(born_at) / 86400 as born_day,
    is_listed and item_id is not null as is_listed,
    blocked,
    coalesce(expires_at <= $cutoff, false) as is_expired,
    list_transform(regions, lambda region: lower(region)) as regions,
    min_age
from described
order by item_index
