-- One row is a negative shown so near the cutoff that its click could still have come.
-- Parameters: cutoff, window_minutes, open_share
with waits as (
    select least(60 * $window_minutes, $open_share * (epoch($cutoff) - first_second)) as seconds
    from log_bounds
)

select
    pool_rows.slate_id,
    pool_rows.user_id,
    pool_rows.item_id,
    pool_rows.logged_at
from pool_rows
cross join waits
where
    pool_rows.label = 0
    and not pool_rows.was_dismissed
    and pool_rows.logged_at < $cutoff
    -- A millisecond allows for rounding.
    and epoch($cutoff) - epoch(pool_rows.logged_at) < waits.seconds - 0.001
