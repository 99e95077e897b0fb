-- One row is a day of a stream, with a column for each monitor.
select
    day,
    stream,
    max(n) as n,
    max(value) filter (where metric = 'coverage') as coverage,
    max(value) filter (where metric = 'gini') as gini,
    max(value) filter (where metric = 'top_1pct_share') as top_1pct_share,
    max(value) filter (where metric = 'median_age_days') as median_age_days
from monitors
group by day, stream
