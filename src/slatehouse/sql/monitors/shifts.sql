-- One row is a day, with how its slots differ from earlier ones. item_overlap is the share that
-- need not move to give the day before's mix of items. category_drift is the share that must move
-- to give the category mix of the earlier days. Shares are decimals, so that their sums are exact.
-- Parameters: first_day, earlier_days
with item_shares as (
    select
        day,
        item_id,
        cast(slot_count / sum(slot_count) over (partition by day) as decimal(18, 15)) as share
    from item_days
),

overlaps_by_day as (
    select
        today.day,
        cast(sum(least(today.share, coalesce(before.share, 0))) as double) as item_overlap
    from item_shares as today
    left join item_shares as before on today.item_id = before.item_id and today.day = before.day + 1
    where today.day >= $first_day and today.day - 1 in (select item_days.day from item_days)
    group by today.day
),

categories as (
    select distinct
        item_id,
        category
    from item_spans
    where category is not null
),

category_days as (
    select
        item_days.day,
        item_days.day - date '1970-01-01' as day_number,
        categories.category,
        sum(item_days.slot_count) as slot_count
    from item_days
    inner join categories on item_days.item_id = categories.item_id
    group by item_days.day, categories.category
),

mixes as (
    select
        day,
        slot_count / sum(slot_count) over (partition by day) as share,
        coalesce(sum(slot_count) over earlier_in_category, 0) / sum(slot_count) over earlier
            as earlier_share
    from category_days
    window
        earlier as (order by day_number range between $earlier_days preceding and 1 preceding),
        earlier_in_category as (
            partition by category
            order by day_number range between $earlier_days preceding and 1 preceding
        )
),

drifts as (
    select
        day,
        cast(sum(cast(greatest(share - earlier_share, 0) as decimal(18, 15))) as double)
            as category_drift
    from mixes
    where day >= $first_day and earlier_share is not null
    group by day
)

select
    coalesce(overlaps_by_day.day, drifts.day) as day,
    overlaps_by_day.item_overlap,
    drifts.category_drift
from overlaps_by_day
full join drifts on overlaps_by_day.day = drifts.day
