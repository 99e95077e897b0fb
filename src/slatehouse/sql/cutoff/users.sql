-- One row is a user, in the newest version known before the cutoff.
-- Parameters: cutoff
select *  -- noqa: AM04
from ingested_users
where known_from is null or known_from < $cutoff
qualify row_number() over (partition by user_id order by known_from desc nulls last) = 1
