-- One row is a configuration at a cutoff, protocol and k, with a column for each metric.
with overall as (
    select
        *,
        max(value) filter (where metric = 'auc') over (partition by cutoff, config, protocol) as auc
    from eval_metrics
    where segment = 'all'
)

select
    cutoff,
    config,
    protocol,
    k,
    max(value) filter (where metric = 'ndcg') as ndcg,
    max(value) filter (where metric = 'recall') as recall,
    max(value) filter (where metric = 'precision') as precision,
    max(value) filter (where metric = 'map') as map,
    max(value) filter (where metric = 'mrr') as mrr,
    max(value) filter (where metric = 'hit_rate') as hit_rate,
    max(auc) as auc,
    max(value) filter (where metric = 'coverage') as coverage,
    max(value) filter (where metric = 'gini') as gini,
    max(value) filter (where metric = 'top_1pct_share') as top_1pct_share,
    max(value) filter (where metric = 'novelty') as novelty,
    max(value) filter (where metric = 'serendipity') as serendipity,
    max(value) filter (where metric = 'diversity') as diversity,
    max(value) filter (where metric = 'calibration_error') as calibration_error,
    max(value) filter (where metric = 'age_days') as age_days
from overall
where k is not null
group by cutoff, config, protocol, k
