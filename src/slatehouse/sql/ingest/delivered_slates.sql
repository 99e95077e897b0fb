-- One row is a slate of one delivery on one day: the source's own, or a user's rows at an instant.
with instants as (
    select
        slate_id,
        user_id,
        surface,
        shown_at,
        count(*) as size
    from delivered
    group by slate_id, user_id, surface, shown_at
)

select
    slate_id,
    user_id,
    surface,
    shown_at::date as day,
    min(shown_at) as first_at,
    sum(size) as size
from instants
group by slate_id, user_id, surface, day, case when slate_id is null then shown_at end
