-- One row is an event before the cutoff.
-- Parameters: cutoff
select *  -- noqa: AM04
from ingested_events
where event_at < $cutoff
