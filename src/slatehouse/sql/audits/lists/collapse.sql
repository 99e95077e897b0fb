-- There is one row if the staged lists have collapsed against the live ones. Random slots are
-- left out, since they would hide it. Variety must fall on two counts: distinct items alone move
-- with a thin tail, and effective items (1 / the chance that two slots match) with one hit.
-- Parameters: cutoff, collapse_share, min_users
with slots as (
    select
        'staged' as side,
        item_id
    from recommendations
    where not is_random
    union all
    select
        'live' as side,
        item_id
    from live_recommendations
    where not is_random and cutoff <= $cutoff
),

item_counts as (
    select
        side,
        count(*) as slot_count
    from slots
    group by side, item_id
),

variety as (
    select
        side,
        count(*) as items,
        round(sum(slot_count) * sum(slot_count) / sum(slot_count * slot_count), 1)
            as effective_items
    from item_counts
    group by side
)

select
    live.items as live_items,
    coalesce(staged.items, 0) as staged_items,
    live.effective_items as live_effective_items,
    coalesce(staged.effective_items, 0) as staged_effective_items
from variety as live
left join variety as staged on staged.side = 'staged'
where
    live.side = 'live'
    and staged_items < $collapse_share * live.items
    and staged_effective_items < sqrt($collapse_share) * live.effective_items
    -- A few users have few items between them. No user at all is a collapse.
    and (select count_if(recommendations.rank = 1) < $min_users from recommendations) is not true
