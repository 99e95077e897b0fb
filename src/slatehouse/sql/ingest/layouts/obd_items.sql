-- One row is an item of the Open Bandit Dataset.
select *  -- noqa: AM04
from original
