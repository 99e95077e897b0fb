-- One row is a MovieLens rating.
select
    userid as user_id,
    movieid as item_id,
    timestamp as event_at,
    'rating' as event_type,
    rating as value
from original
