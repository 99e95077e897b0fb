-- The one row holds a date such as 01/02/2024, if there is any, and counts those that can only
-- start with the day and those that can only start with the month.
-- Parameters: pattern
with dates as (
    select
        written,
        regexp_extract(written, $pattern, 1)::integer as first_number,
        regexp_extract(written, $pattern, 2)::integer as second_number
    from written_times
    where regexp_matches(written, $pattern)
)

select
    min(written) as example,
    count(*) filter (where first_number > 12 and second_number <= 12) as day_firsts,
    count(*) filter (where second_number > 12 and first_number <= 12) as month_firsts
from dates
