-- The one row counts a file's unusable rows, and those of them that could not be read at all.
select
    coalesce(sum(greatest(lines, 1)), 0) as rejected,
    coalesce(sum(lines), 0) as unreadable
from unusable
