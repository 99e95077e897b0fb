-- One row is a unit's numerator and denominator for one metric in one span of time.
-- Span -1 is the period before the start. The others are in `spans`, as days since each user's
-- first exposure. With is_daily, a user counts once for each day of the span that has begun.
-- Parameters: start, cutoff, per, cap
with placed as (
    select
        measured.*,
        (epoch(measured.logged_at) - epoch(exposed.first_at)) / 86400 as day
    from measured
    inner join exposed on measured.user_id = exposed.user_id
),

spanned as (
    select
        placed.*,
        spans.span,
        case when spans.is_daily then floor(placed.day) end as whole_day
    from placed
    inner join spans on placed.day >= spans.from_day and placed.day < spans.to_day
    union all
    select
        *,
        -1 as span,
        null as whole_day
    from placed
    where logged_at < $start
),

capped as (
    select
        user_id,
        span,
        least(
            coalesce(sum(cast(amount as decimal(38, 12))), 0), cast($cap as decimal(38, 12))
        ) as total,
        case $per
            when 'slate' then count(distinct slate_id)
            else count(*) filter (where is_counted)
        end as row_count
    from spanned
    group by user_id, span, whole_day
),

user_totals as (
    select
        user_id,
        span,
        sum(total) as total,
        sum(row_count) as row_count
    from capped
    group by user_id, span
),

open_spans as (
    select
        exposed.user_id,
        exposed.unit_index,
        spans.span,
        case
            when spans.is_daily
                then
                    least(ceil((epoch($cutoff) - epoch(exposed.first_at)) / 86400), spans.to_day)
                    - spans.from_day
            else 1
        end as user_count
    from exposed
    cross join spans
    where user_count > 0
    union all
    select
        user_id,
        unit_index,
        -1 as span,
        1 as user_count
    from exposed
)

select
    open_spans.unit_index,
    open_spans.span,
    cast(coalesce(sum(user_totals.total), 0) as double) as total,
    cast(
        case $per
            when 'user' then sum(open_spans.user_count)
            else coalesce(sum(user_totals.row_count), 0)
        end as double
    ) as count
from open_spans
left join user_totals
    on open_spans.user_id = user_totals.user_id and open_spans.span = user_totals.span
group by open_spans.unit_index, open_spans.span
