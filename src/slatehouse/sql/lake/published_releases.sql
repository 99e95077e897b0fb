-- One row is a cutoff, with its latest release that passed the gates.
select
    release_id,
    cutoff,
    parent_id,
    policy,
    settings,
    note
from releases
where status = 'published'
qualify row_number() over (partition by cutoff order by recorded_at desc, release_id asc) = 1
order by cutoff
