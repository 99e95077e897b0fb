-- One row is a user who has an ALS vector, but engaged with nothing before the cutoff.
with engaged as (
    select user_id from reacted_pairs
    where first_engaged_at is not null
)

select fitted_users.user_id
from fitted_users
anti join engaged on fitted_users.user_id = engaged.user_id
