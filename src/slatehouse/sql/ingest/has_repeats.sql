-- The one row says whether any two rows of the period may be the same.
select count(*) > count(distinct hash(*columns(*))) as has_repeats
from period_rows
