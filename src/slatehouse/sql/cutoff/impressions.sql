-- One row is an impression shown before the cutoff, with only the reactions that came before it.
-- Every column passes through, since users may list their own as features.
-- Parameters: cutoff
select
    * replace (  -- noqa: AM04
        coalesce(clicked_at < $cutoff, false) as clicked,
        case when clicked_at < $cutoff then clicked_at end as clicked_at,
        coalesce(dismissed_at < $cutoff, false) as dismissed,
        case when dismissed_at < $cutoff then dismissed_at end as dismissed_at
    )
from ingested_impressions
where shown_at < $cutoff
