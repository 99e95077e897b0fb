-- The one row, if any, is the largest slate past the limit. Anonymous rows at one instant may be
-- many visitors', so they have no limit.
-- Parameters: max_size
select
    slate_id,
    user_id,
    size
from delivered_slates
where size > $max_size and coalesce(slate_id, user_id) is not null
order by size desc, slate_id asc, user_id asc
limit 1
