-- One row is a row of the ranker's pool, beside what the logs say of its slate, user and item.
-- Clicks and dismissals from after the cutoff are kept, so that a leak can be named as one.
-- Parameters: cutoff
with logged as (
    select
        impressions.slate_id,
        impressions.user_id,
        impressions.item_id,
        min(impressions.shown_at) as logged_at,
        min(impressions.clicked_at) as clicked_at,
        min(impressions.dismissed_at) as dismissed_at,
        bool_or(impressions.viewed is not false) filter (where impressions.shown_at < $cutoff)
            as came_on_screen
    from impressions
    semi join ranker_pool on impressions.slate_id = ranker_pool.slate_id
    group by impressions.slate_id, impressions.user_id, impressions.item_id
)

select
    pool.slate_id,
    pool.user_id,
    pool.item_id,
    pool.shown_at,
    pool.label,
    pool.label_kind,
    logged.logged_at,
    logged.clicked_at,
    logged.dismissed_at,
    logged.came_on_screen,
    coalesce(logged.clicked_at < $cutoff, false) as was_clicked,
    coalesce(logged.dismissed_at < $cutoff, false) as was_dismissed
from ranker_pool as pool
left join logged
    on
        pool.slate_id = logged.slate_id
        and pool.item_id = logged.item_id
        and pool.user_id is not distinct from logged.user_id
