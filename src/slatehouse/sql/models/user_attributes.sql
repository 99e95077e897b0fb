-- One row is a user's chosen columns as text, in the order of the id map.
-- Parameters: wanted
with in_order as (
    select users.*
    from audience
    left join users on audience.user_id = users.user_id
    order by audience.user_index
)

select cast(columns(lambda name: list_contains($wanted, name)) as varchar)  -- noqa: AL03, RF02
from in_order
