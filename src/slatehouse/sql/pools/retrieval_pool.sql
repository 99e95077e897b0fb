-- One row is an item that a user engaged with and has not dismissed since.
-- Parameters: since, newest_at, half_life_days, heavy_user_factor
with pairs as (
    select
        user_id,
        item_id,
        max(reacted_at) filter (where meaning = 'engagement') as engaged_at,
        max(reacted_at) filter (where meaning = 'dismissal') as dismissed_at,
        -- An attributed click repeats an event, so the events decide where there are any.
        coalesce(max(weight) filter (where meaning = 'engagement' and is_event), 1) as strength,
        greatest(
            count(*) filter (where meaning = 'engagement' and is_event),
            count(*) filter (where meaning = 'engagement' and not is_event)
        ) as repeats
    from reactions
    where user_id is not null and reacted_at >= $since
    group by user_id, item_id
),

engaged as (
    select
        user_id,
        item_id,
        engaged_at,
        strength * (1 + ln(least(repeats, 20))) as strength,
        greatest(epoch($newest_at) - epoch(engaged_at), 0) / 86400 as age_days
    from pairs
    where engaged_at is not null and (dismissed_at is null or dismissed_at < engaged_at)
),

user_loads as (
    select
        user_id,
        count(*) as item_count
    from engaged
    group by user_id
),

user_scales as (
    select
        user_id,
        least(1, $heavy_user_factor * quantile_disc(item_count, 0.9) over () / item_count) as scale
    from user_loads
)

select
    engaged.user_id,
    engaged.item_id,
    engaged.engaged_at,
    'engaged' as label_kind,
    engaged.strength * user_scales.scale * pow(0.5, least(engaged.age_days / $half_life_days, 20))
        as weight
from engaged
inner join user_scales on engaged.user_id = user_scales.user_id
