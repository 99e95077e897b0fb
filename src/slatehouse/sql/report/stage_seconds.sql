-- One row is a stage of a release, or all its gates together, with the time of its longest run.
-- A rerun with nothing to do is quicker than the run that did the work.
-- Parameters: release_id
with longest as (
    select
        case when ends_with(stage, '_gates') then 'gates' else stage end as step,
        max(seconds) as seconds,
        min(started_at) as started_at
    from stage_timings
    where release_id = $release_id
    group by stage
)

select
    step as stage,
    sum(seconds) as seconds
from longest
group by step
order by max(started_at)
