-- The one row counts a release's users, recommendations and users with a short list.
-- Parameters: release_id
select
    count(*) filter (where recommendations.rank = 1) as user_count,
    count(*) as row_count,
    (
        select count(short_lists.user_id) from short_lists
        where short_lists.release_id = $release_id
    ) as short_count
from recommendations
where recommendations.release_id = $release_id
