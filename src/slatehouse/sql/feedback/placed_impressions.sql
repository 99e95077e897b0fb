-- One row is a settled impression that came on screen at a known position.
-- Parameters: since, settled_before, max_position
select
    slate_id,
    item_id,
    surface,
    position,
    cast(shown_at as date) as day,
    hash(coalesce(user_id, slate_id)) as visitor_key,
    clicked and not dismissed as is_chosen,
    coalesce(is_random, false) as is_random,
    coalesce(is_shuffled, false) as is_shuffled
from impressions
where
    position <= $max_position
    and shown_at >= $since
    and shown_at < $settled_before
    and (coalesce(viewed, true) or clicked or dismissed)
