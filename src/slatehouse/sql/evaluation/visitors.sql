-- One row is a user of the evaluated period, as the logs before the cutoff describe them.
-- Users with equally many log rows share an activity decile.
-- Parameters: cutoff
with histories as (
    select
        user_id,
        count(*) filter (where not is_relevant) as history_length
    from first_engagements
    group by user_id
),

present as (
    select user_id from histories
    union
    select user_id from later_impressions
    where user_id is not null
),

earlier_rows as (
    select user_id from impressions
    where shown_at < $cutoff
    union all
    select user_id from events
    where event_at < $cutoff
),

activity as (
    select
        earlier_rows.user_id,
        1 + (10 * (rank() over (order by count(*)) - 1)) // count(*) over () as decile
    from earlier_rows
    semi join present on earlier_rows.user_id = present.user_id
    group by earlier_rows.user_id
)

select
    present.user_id,
    case when activity.decile is null then 'new_users' else 'returning_users' end as tenure,
    case
        when histories.history_length >= 30 then '30+'
        when histories.history_length >= 10 then '10-29'
        when histories.history_length >= 3 then '3-9'
        when histories.history_length >= 1 then '1-2'
        else '0'
    end as history,
    cast(activity.decile as varchar) as activity
from present
left join histories on present.user_id = histories.user_id
left join activity on present.user_id = activity.user_id
