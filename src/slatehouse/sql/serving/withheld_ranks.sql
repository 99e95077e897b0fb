-- One row is a released list with slots that may no longer be served. Its owner is a user, an
-- item, or null for the fallback list.
-- Parameters: now
with slots as (
    select
        false as is_similar,
        user_id as owner_id,
        user_id,
        item_id,
        rank
    from released_lists
    union all
    select
        true as is_similar,
        item_id as owner_id,
        null as user_id,
        similar_item_id as item_id,
        rank
    from similar_items
),

newest_users as (
    select
        user_id,
        lower(region) as region,
        age
    from users
    where known_from is null or known_from <= $now
    qualify row_number() over (partition by user_id order by known_from desc nulls last) = 1
)

select
    slots.is_similar,
    slots.owner_id,
    list(slots.rank order by slots.rank) as ranks
from slots
inner join restrictions on slots.item_id = restrictions.item_id
left join newest_users on slots.user_id = newest_users.user_id
where
    restrictions.is_withdrawn
    or restrictions.min_age > greatest(newest_users.age, 0)
    or (
        len(restrictions.regions) > 0
        and not coalesce(list_contains(restrictions.regions, newest_users.region), false)
    )
group by slots.is_similar, slots.owner_id
