-- The one row says how many of a rewritten log file's old rows still count: null for all, when
-- the file has moved on to other rows; the earliest few, when it is a window that has slid
-- forward; none, when it is a correction. Quantiles keep a stray time from deciding this.
with new_span as (
    select
        count(*) as row_count,
        min(__at) as first_at,
        quantile_disc(__at, 0.5) as middle_at,
        quantile_disc(__at, 0.99) as late_at,
        max(__at) as last_at
    from new_rows
),

old_span as (
    select
        min(old_rows.__at) as first_at,
        quantile_disc(old_rows.__at, 0.5) as middle_at,
        quantile_disc(old_rows.__at, 0.99) as late_at,
        max(old_rows.__at) as last_at,
        count(*) filter (where old_rows.__at < new_span.first_at) as earlier_rows,
        count(*) filter (where old_rows.__at between new_span.first_at and new_span.last_at)
            as covered_rows
    from old_rows
    cross join new_span
),

restated as (
    select count(*) as row_count
    from old_rows
    semi join new_rows
        on
            old_rows.__at = new_rows.__at
            and old_rows.item_id = new_rows.item_id
            and old_rows.user_id is not distinct from new_rows.user_id
)

select
    case
        when 2 * restated.row_count >= greatest(old_span.covered_rows, 1)
            then case when new_span.late_at > old_span.late_at then old_span.earlier_rows else 0 end
        when 2 * restated.row_count >= new_span.row_count then 0
        when
            old_span.middle_at between new_span.first_at and new_span.last_at
            and new_span.middle_at between old_span.first_at and old_span.last_at
            then 0
    end as kept_rows
from old_span
cross join new_span
cross join restated
