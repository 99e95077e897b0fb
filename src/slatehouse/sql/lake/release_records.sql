-- One row is a release, oldest first, with the fields of `ReleaseRecord`.
select
    release_id,
    cutoff,
    recorded_at,
    status,
    is_refresh,
    is_rolled_back,
    parent_id,
    policy,
    settings,
    note
from releases
order by cutoff, recorded_at, release_id
