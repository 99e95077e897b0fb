-- One row is an item that a user's own history rules out, with the first filter that does so.
-- Parameters: since, allow_repeats, allow_dismissed, fatigue_impressions
with tiring as (
    select
        user_id,
        item_id
    from impressions
    where $fatigue_impressions > 0 and shown_at >= $since and coalesce(viewed, true)
    group by user_id, item_id
    having count(*) >= $fatigue_impressions
),

marks as (
    select
        user_id,
        item_id,
        meaning
    from reactions
    union all
    select
        user_id,
        item_id,
        'fatigue' as meaning
    from tiring
),

judged as (
    select
        audience.user_index,
        catalogue.item_index,
        case
            when bool_or(marks.meaning = 'engagement') and not $allow_repeats then 'seen'
            when bool_or(marks.meaning = 'dismissal') and not $allow_dismissed then 'dismissed'
            when bool_or(marks.meaning = 'fatigue') and not bool_or(marks.meaning = 'engagement')
                then 'fatigue'
        end as filter_name
    from marks
    inner join audience on marks.user_id = audience.user_id
    inner join catalogue on marks.item_id = catalogue.item_id
    group by audience.user_index, catalogue.item_index
)

select
    user_index,
    item_index,
    filter_name
from judged
where filter_name is not null
order by user_index, item_index
