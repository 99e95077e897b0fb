-- One row is a listed item that the catalogue or the settings withhold from everyone, or from this
-- user. Where a user's region or age is unknown, restricted items are withheld.
-- Parameters: cutoff, max_item_age_days
with judged as (
    select
        item_id,
        regions,
        min_age,
        case
            when not is_listed then 'not in the catalogue'
            when blocked then 'blocked'
            when expires_at <= $cutoff then 'expired'
            -- A second allows for rounding.
            when
                epoch($cutoff) - epoch(coalesce(published_at, first_logged_at))
                > 86400 * cast($max_item_age_days as double) + 1
                then 'too old'
        end as reason
    from known_items
),

restricted as (
    select * from judged
    where reason is not null or len(regions) > 0 or min_age > 0
),

with_reasons as (
    select
        listed.owner_id,
        listed.item_id,
        case
            when restricted.reason is not null then restricted.reason
            when
                len(restricted.regions) > 0
                and not coalesce(list_contains(restricted.regions, known_users.region), false)
                then 'region'
            when restricted.min_age > greatest(known_users.age, 0) then 'min_age'
        end as reason
    from listed
    inner join restricted on listed.item_id = restricted.item_id
    left join known_users on listed.user_id = known_users.user_id
)

select
    owner_id,
    item_id,
    reason
from with_reasons
where reason is not null
