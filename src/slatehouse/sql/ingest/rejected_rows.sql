-- One row is an unusable row of one file.
-- Parameters: file, max_characters
select
    $file as file,
    reason,
    left(unusable.row, $max_characters) as "row"
from unusable
