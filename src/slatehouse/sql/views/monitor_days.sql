-- One row is a day of a stream, with a column for each monitor.
select
    day,
    stream,
    max(n) as n,
    max(value) filter (where metric = 'coverage') as coverage,
    max(value) filter (where metric = 'gini') as gini,
    max(value) filter (where metric = 'top_1pct_share') as top_1pct_share,
    max(value) filter (where metric = 'median_age_days') as median_age_days,
    max(value) filter (where metric = 'p90_age_days') as p90_age_days,
    max(value) filter (where metric = 'new_item_share') as new_item_share,
    max(value) filter (where metric = 'category_drift') as category_drift,
    max(value) filter (where metric = 'item_overlap') as item_overlap,
    max(value) filter (where metric = 'list_overlap') as list_overlap,
    max(value) filter (where metric = 'fill_rate') as fill_rate,
    max(value) filter (where metric = 'exploration_share') as exploration_share,
    max(value) filter (where metric = 'click_rate_random') as click_rate_random,
    max(value) filter (where metric = 'click_rate_other') as click_rate_other,
    max(value) filter (where metric = 'length_popularity') as length_popularity
from monitors
group by day, stream
