-- One row is an item shown on a day, with the number of items that were on offer or shown that day.
-- Parameters: first_day
with shown as (
    select
        day,
        item_id,
        slot_count
    from item_days
    where day >= $first_day
),

days as (
    select distinct
        day,
        cast(day as timestamptz) as starts_at,
        cast(day + 1 as timestamptz) as ends_at
    from shown
),

available as (
    select
        days.day,
        item_spans.item_id
    from days
    inner join item_spans
        on
            coalesce(item_spans.starts_at, '-infinity') < days.ends_at
            and coalesce(item_spans.ends_at, 'infinity') > days.starts_at
    where item_spans.is_offered
    union
    select
        day,
        item_id
    from shown
),

sizes as (
    select
        day,
        count(*) as item_count
    from available
    group by day
)

select
    shown.day as sample,
    sizes.item_count,
    shown.slot_count
from shown
inner join sizes on shown.day = sizes.day
