-- One row is a band of a column's values in which nearly every item was chosen, though most items
-- outside it were not. Nothing known before an item is shown predicts a click that well.
-- Parameters: column, min_rows, min_share
with shown as (
    select
        label,
        columns(lambda name: name = $column) as written
    from ranker_features
),

numbered as (
    select
        label,
        written,
        coalesce(try_cast(written as double), epoch(try_cast(written as timestamp))) as number
    from shown
),

-- The first of equal numbers decides their band, so a column of mostly zeros splits at zero.
banded as (
    select
        label,
        written,
        case
            when written is null then 'empty'
            when number is null then 'text ' || written
            else 'number ' || ceil(20 * percent_rank() over (order by number))
        end as band
    from numbered
),

-- Free text has a band for each value, so merely having a value is a band as well.
bands as (
    select
        min(written) as example,
        count(*) as row_count,
        sum(label) as chosen_count
    from banded
    group by grouping sets ((band), (written is null))
),

totals as (
    select
        count(*) as row_count,
        sum(label) as chosen_count
    from shown
)

select
    bands.example,
    bands.row_count,
    bands.chosen_count
from bands
cross join totals
where
    bands.row_count >= $min_rows
    and bands.chosen_count >= $min_share * bands.row_count
    and totals.chosen_count - bands.chosen_count < 0.6 * (totals.row_count - bands.row_count)
