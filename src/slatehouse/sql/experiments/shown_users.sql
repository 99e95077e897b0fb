-- One row is a user who was shown anything in the period.
select
    user_id,
    min(shown_at) as first_at
from period_impressions
where user_id is not null
group by user_id
