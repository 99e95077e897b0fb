-- One row is a release, marked if it is the one being served.
-- Parameters: live_release_id
select
    release_id,
    cutoff,
    status,
    coalesce(release_id = $live_release_id, false) as is_live,
    is_refresh,
    is_rolled_back,
    recorded_at,
    parent_id,
    policy,
    note,
    settings
from recorded_releases
