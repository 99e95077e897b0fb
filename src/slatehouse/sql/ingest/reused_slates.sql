-- One row is a user and surface with a slate id that another user or surface had first.
-- Parameters: first_day, last_day
with uses as (
    select
        slate_id,
        user_id,
        surface,
        day,
        first_at
    from slates
    where
        day <= $last_day
        and slate_id in (
            select recent.slate_id from slates as recent
            where recent.day between $first_day and $last_day
        )
),

contested as (
    select slate_id
    from uses
    group by slate_id
    having min(hash(user_id, surface)) != max(hash(user_id, surface))
)

select
    uses.slate_id,
    uses.user_id,
    uses.surface
from uses
semi join contested on uses.slate_id = contested.slate_id
group by uses.slate_id, uses.user_id, uses.surface
qualify row_number() over (
    partition by uses.slate_id order by min(uses.first_at), uses.user_id, uses.surface
) > 1
