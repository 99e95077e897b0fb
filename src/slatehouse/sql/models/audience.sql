-- One row is a user in the logs. The last row stands for any unknown or anonymous visitor.
-- Parameters: since, active_since, lottery_salt
with logged as (
    select
        user_id,
        shown_at as logged_at
    from impressions
    union all
    select
        user_id,
        event_at as logged_at
    from events
    union all
    select
        null as user_id,
        $since as logged_at
),

last_appearances as (
    select
        user_id,
        max(logged_at) as last_logged_at
    from logged
    where logged_at >= $since
    group by user_id
)

select
    cast(row_number() over (order by visitors.user_id nulls last) - 1 as integer) as user_index,
    visitors.user_id,
    visitors.user_id is not null and visitors.last_logged_at >= $active_since as is_active,
    lower(users.region) as region,
    users.age,
    md5_number_lower(concat($lottery_salt, visitors.user_id)) as lottery_key
from last_appearances as visitors
left join users on visitors.user_id = users.user_id
order by user_index
