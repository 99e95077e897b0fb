-- One row is something from the cutoff or later in the views that models read. Unlike the other
-- audits, it runs on those views.
-- Parameters: cutoff
with dated as (
    select
        'impressions' as seen_in,
        user_id,
        item_id,
        greatest(shown_at, clicked_at, dismissed_at) as dated_at
    from impressions
    union all
    select
        'events' as seen_in,
        user_id,
        item_id,
        event_at as dated_at
    from events
    union all
    select
        'items' as seen_in,
        null as user_id,
        item_id,
        greatest(published_at, known_from) as dated_at
    from items
    union all
    select
        'item_versions' as seen_in,
        null as user_id,
        item_id,
        known_from as dated_at
    from item_versions
    union all
    select
        'users' as seen_in,
        user_id,
        null as item_id,
        known_from as dated_at
    from users
)

select
    seen_in,
    user_id,
    item_id,
    dated_at
from dated
where dated_at >= $cutoff
