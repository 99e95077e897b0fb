-- One row is a KuaiRand user.
select *  -- noqa: AM04
from original
