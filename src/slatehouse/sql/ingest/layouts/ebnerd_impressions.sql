-- One row is an article in view in an EB-NeRD impression. The lists are shuffled, so there is no
-- position. The other columns are left out, as several come from the future.
with in_view as (
    select
        impression_id,
        user_id,
        impression_time,
        article_ids_clicked,
        unnest(article_ids_inview) as item_id
    from original
)

select
    impression_id as slate_id,
    user_id,
    item_id,
    impression_time as shown_at,
    list_contains(article_ids_clicked, item_id) as clicked
from in_view
