-- One row is an overall score of the newest evaluated release at or before a cutoff.
-- Parameters: cutoff, k
select
    protocol || '_' || metric as name,
    value
from eval_metrics
where
    config = 'main'
    and segment = 'all'
    and coalesce(k = $k or metric = 'auc', true)
    and cutoff <= $cutoff
    and isfinite(value)
qualify rank() over (order by cutoff desc) = 1
order by name
