-- The one row changes whenever a log row of the evaluated period does, and is null with none.
-- Parameters: cutoff
with logged as (
    select hash(impressions) as row_hash
    from impressions
    where shown_at >= $cutoff or clicked_at >= $cutoff
    union all
    select hash(events) as row_hash
    from events
    where event_at >= $cutoff
)

select cast(sum(row_hash) as varchar) as digest
from logged
