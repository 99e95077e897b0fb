-- One row is a KuaiRand feed exposure. Its other columns, mostly outcomes, pass through.
select
    * exclude (date, hourmin)  -- noqa: AM04
    rename (
        video_id as item_id,
        time_ms as shown_at,
        is_click as clicked,
        is_hate as dismissed,
        is_rand as is_random,
        tab as surface
    )
from original
