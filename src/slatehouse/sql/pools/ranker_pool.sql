-- One row is an item shown in a slate in which the user chose or dismissed something. A slate
-- with no reaction is left out: nothing shows that anyone weighed its items.
-- Parameters: since, settled_before, max_rows, dismissal_weight, heavy_user_factor
with slates as (
    select
        slate_id,
        any_value(user_id) as user_id,
        min(shown_at) as opened_at,
        count(*) as impression_count
    from impressions
    where shown_at >= $since
    group by slate_id
    having bool_or(clicked or dismissed)
),

user_loads as (
    select
        user_id,
        sum(impression_count) as impression_count
    from slates
    where user_id is not null
    group by user_id
),

user_scales as (
    select
        user_id,
        least(
            1, $heavy_user_factor * quantile_disc(impression_count, 0.9) over () / impression_count
        ) as scale
    from user_loads
),

newest_slates as (
    select
        slates.slate_id,
        coalesce(user_scales.scale, 1) as scale
    from slates
    left join user_scales on slates.user_id = user_scales.user_id
    -- Counted by weight, so that a bot cannot crowd everyone else out of the pool.
    qualify
        sum(cast(slates.impression_count * coalesce(user_scales.scale, 1) as decimal(18, 6))) over (
            order by slates.opened_at desc, slates.slate_id asc
            rows between unbounded preceding and current row
        ) - slates.impression_count < $max_rows
),

shown_items as (
    select
        impressions.slate_id,
        impressions.item_id,
        any_value(impressions.user_id) as user_id,
        any_value(newest_slates.scale) as scale,
        min(impressions.shown_at) as shown_at,
        min(impressions.position) as position,
        case
            when bool_or(impressions.dismissed) then 'dismissed'
            when bool_or(impressions.clicked) then 'clicked'
            when max(impressions.shown_at) < $settled_before then 'ignored'
        end as label_kind
    from impressions
    inner join newest_slates on impressions.slate_id = newest_slates.slate_id
    where coalesce(impressions.viewed, true) or impressions.clicked or impressions.dismissed
    group by impressions.slate_id, impressions.item_id
)

select
    slate_id,
    user_id,
    item_id,
    shown_at,
    position,
    cast(label_kind = 'clicked' as integer) as label,
    label_kind,
    scale * case when label_kind = 'dismissed' then $dismissal_weight else 1 end as weight
from shown_items
where label_kind is not null
order by slate_id, item_id
