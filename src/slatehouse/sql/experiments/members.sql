-- One row is a user, with the unit that is randomised and two independent draws from [0, 1):
-- slot, which all experiments share, and luck, which is this experiment's own.
-- A user keeps the cluster that they had at the start, so that moving house does not change arms.
-- Parameters: experiment, by_cluster
with clustered as (
    select
        people.user_id,
        case when $by_cluster then coalesce(starters.cluster_id, users.cluster_id) end as cluster_id
    from people
    left join starters on people.user_id = starters.user_id
    left join users on people.user_id = users.user_id
),

units as (
    select
        user_id,
        coalesce('cluster:' || cluster_id, 'user:' || user_id) as unit
    from clustered
)

select
    user_id,
    unit,
    cast('0x' || left(sha256(':' || unit), 13) as bigint) / pow(2, 52) as slot,
    cast('0x' || left(sha256($experiment || ':' || unit), 13) as bigint) / pow(2, 52) as luck
from units
