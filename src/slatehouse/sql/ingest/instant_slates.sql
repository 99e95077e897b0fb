-- One row is an impression, with the start of its slate where a slate is one instant.
select
    *,  -- noqa: AM04
    shown_at as __slate_at
from period_rows
