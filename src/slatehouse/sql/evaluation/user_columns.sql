-- One row is a user's chosen columns, as text.
-- Parameters: wanted
select cast(columns(lambda name: list_contains($wanted, name)) as varchar)  -- noqa: AL03, RF02
from users
