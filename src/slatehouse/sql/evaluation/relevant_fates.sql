-- One row is a relevant item of a user, with what the release did with it. Users who are not
-- known go by the rows with no user, which are the fallback's.
-- Parameters: anonymous_index
with wanted as (
    select
        relevant.unit_index,
        relevant.item_id,
        relevant.item_code,
        case when units.is_active then units.user_id end as user_id,
        case when units.is_active then units.user_index else $anonymous_index end as user_index,
        1 / count(*) over (partition by relevant.unit_index) as recall_share
    from relevant
    inner join units on relevant.unit_index = units.unit_index
),

-- The semi joins keep the small side in memory; a left join alone would hold every candidate.
proposed as (
    select
        candidates.user_id,
        candidates.item_id,
        candidates.sources
    from candidates
    semi join wanted on candidates.user_id = wanted.user_id and candidates.item_id = wanted.item_id
    union all
    select
        null as user_id,
        item_id,
        sources
    from fallback_candidates
),

listed as (
    select published_lists.*  -- noqa: AM04
    from published_lists
    semi join wanted
        on
            published_lists.user_id is not distinct from wanted.user_id
            and published_lists.item_id = wanted.item_id
),

weakest_slots as (
    select
        user_id,
        min(score) as score
    from published_lists
    where not is_random
    group by user_id
)

select
    wanted.user_index,
    wanted.item_code,
    wanted.recall_share,
    coalesce(
        proposed.sources,
        case when listed.is_random then 'exploration' when listed.rank > 0 then 'refill' end
    ) as sources,
    listed.rank is not null as is_listed,
    weakest_slots.score as weakest_score
from wanted
left join proposed
    on wanted.user_id is not distinct from proposed.user_id and wanted.item_id = proposed.item_id
left join listed
    on wanted.user_id is not distinct from listed.user_id and wanted.item_id = listed.item_id
left join weakest_slots on wanted.user_id is not distinct from weakest_slots.user_id
order by wanted.unit_index, wanted.item_code
