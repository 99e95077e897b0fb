-- One row is an impression that came on screen and whose outcome is settled, by index.
-- Parameters: since, settled_before, max_rows, anonymous_index, max_position, surface_buckets
with hourly_counts as (
    select
        floor(epoch(shown_at) / 3600) as hour_number,
        count(*) as impression_count
    from impressions
    where shown_at >= $since
    group by hour_number
),

newest_hours as (
    select hour_number
    from hourly_counts
    qualify sum(impression_count) over (order by hour_number desc) - impression_count < $max_rows
),

settled as (
    select
        user_id,
        item_id,
        epoch(shown_at) / 86400 as shown_day,
        cast(least(coalesce(position, 0), $max_position) as integer) as position,
        hash(surface) as surface_key,
        clicked and not dismissed as is_chosen,
        dismissed
    from impressions
    where
        shown_at >= $since
        and shown_at < $settled_before
        and epoch(shown_at) >= 3600 * (select min(newest_hours.hour_number) from newest_hours)
        and (coalesce(viewed, true) or clicked or dismissed)
)

select
    cast(coalesce(audience.user_index, $anonymous_index) as integer) as user_index,
    catalogue.item_index,
    settled.shown_day,
    settled.position,
    cast(settled.surface_key % $surface_buckets as integer) as surface_index,
    settled.is_chosen,
    settled.dismissed
from settled
left join audience on settled.user_id = audience.user_id
inner join catalogue on settled.item_id = catalogue.item_id
order by all
