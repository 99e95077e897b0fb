-- One row is an impression as a log exported at an instant would have held it.
-- Parameters: until
select
    * replace (  -- noqa: AM04
        clicked and clicked_at < $until as clicked,
        case when clicked_at < $until then clicked_at end as clicked_at,
        dismissed and dismissed_at < $until as dismissed,
        case when dismissed_at < $until then dismissed_at end as dismissed_at
    )
from whole
where shown_at < $until
