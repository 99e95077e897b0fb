-- One row is a day, with how full its lists were, how much they explored and how they were
-- clicked. With no list_size, a full list is one at the day's 90th percentile of length.
-- Parameters: first_day, list_size, empty_lists
with lists as (
    select
        day,
        count(*) as slot_count,
        count(*) filter (where is_random) as random_count,
        count(is_random) as flagged_count,
        count(clicked) as judged_count,
        count(*) filter (where clicked) as click_count,
        count(*) filter (where clicked and is_random) as random_click_count
    from slots
    where day >= $first_day
    group by day, list_id
),

sized as (
    select
        *,
        coalesce($list_size, quantile_disc(slot_count, 0.9) over (partition by day)) as full_count
    from lists
)

select
    day,
    cast(sum(random_count) as bigint) as random_count,
    sum(least(slot_count, full_count)) / (max(full_count) * (count(*) + $empty_lists)) as fill_rate,
    case when sum(flagged_count) > 0 then sum(random_count) / sum(slot_count) end
        as exploration_share,
    case when sum(judged_count) > 0 then sum(random_click_count) / nullif(sum(random_count), 0) end
        as click_rate_random,
    case
        when sum(judged_count) > 0
            then sum(click_count - random_click_count) / nullif(sum(slot_count - random_count), 0)
    end as click_rate_other
from sized
group by day
