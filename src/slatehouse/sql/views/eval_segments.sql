-- One row is a segment, with a configuration's primary metric against that of a baseline.
select
    cutoff,
    config,
    baseline,
    segment,
    metric,
    k,
    value,
    baseline_value,
    difference,
    ci_low,
    ci_high,
    n,
    verdict
from eval_comparisons
where is_primary
