-- One row is a loss of coverage, or a loss in a segment, that came with a gain in accuracy.
select
    cutoff,
    config,
    baseline,
    protocol,
    flag,
    segment,
    metric,
    k,
    value,
    baseline_value
from eval_comparisons
where flag is not null
