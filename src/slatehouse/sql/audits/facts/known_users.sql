-- One row is a user's region and age as they stood at the cutoff.
-- Parameters: cutoff
select
    user_id,
    lower(region) as region,
    age
from users
where coalesce(known_from < $cutoff, true)
qualify rank() over (partition by user_id order by known_from desc nulls last) = 1
