-- One row is a delivered row in a period.
-- Parameters: start, end
select *  -- noqa: AM04
from delivered
where __at >= $start and __at < $end
