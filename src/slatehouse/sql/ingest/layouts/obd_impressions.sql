-- One row is an impression of the Open Bandit Dataset, which has no users. Its files do not name
-- their policy, but only the uniform one gives every row the same propensity.
with policy as (
    select min(propensity_score) = max(propensity_score) as is_uniform
    from original
)

select
    null::varchar as user_id,
    original.item_id,
    original.timestamp as shown_at,
    original.position,
    original.click as clicked,
    original.propensity_score as propensity,
    policy.is_uniform as is_random,
    policy.is_uniform as is_shuffled,
    case when policy.is_uniform then 'random' else 'bts' end as policy,
    columns('^user_feature_')
from original
cross join policy
