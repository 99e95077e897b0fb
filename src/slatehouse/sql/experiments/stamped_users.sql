-- One row is a user and a variant under which the server logged them in this experiment.
-- Parameters: experiment
select
    user_id,
    variant,
    min(shown_at) as first_at
from period_impressions
where experiment = $experiment and user_id is not null
group by user_id, variant
