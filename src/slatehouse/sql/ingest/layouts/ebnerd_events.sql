-- One row is a click in an EB-NeRD user's history.
select
    user_id,
    'history' as event_type,
    unnest(article_id_fixed) as item_id,
    unnest(impression_time_fixed) as event_at
from original
