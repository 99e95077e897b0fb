-- One row is an impression, with the start of its slate where a slate is a user's day.
select
    *,  -- noqa: AM04
    case when user_id is null then shown_at else date_trunc('day', shown_at) end as __slate_at
from period_rows
