-- One row is an impression, with the start of its slate where a slate is a user's session.
-- Parameters: gap (in microseconds)
with pauses as (
    select
        *,
        epoch_us(shown_at) - epoch_us(lag(shown_at) over (
            partition by user_id, surface, shown_at::date order by shown_at
        )) as __pause
    from period_rows
)

select
    * exclude (__pause),  -- noqa: AM04
    max(case when user_id is null or __pause is null or __pause > $gap then shown_at end) over (
        partition by user_id, surface order by shown_at
    ) as __slate_at
from pauses
