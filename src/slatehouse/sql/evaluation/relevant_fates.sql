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

proposed as (
    select
        user_id,
        item_id,
        sources
    from candidates
    union all
    select
        null as user_id,
        item_id,
        sources
    from fallback_candidates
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
left join published_lists as listed
    on wanted.user_id is not distinct from listed.user_id and wanted.item_id = listed.item_id
left join weakest_slots on wanted.user_id is not distinct from weakest_slots.user_id
order by wanted.unit_index, wanted.item_code
