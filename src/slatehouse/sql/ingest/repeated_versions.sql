-- The one row counts the new catalogue rows that repeat an id and its updated_at within a file.
select count(*) - count(distinct hash(__file, __id, updated_at)) as repeats
from compared_rows
where __role = 'new' and __is_usable
