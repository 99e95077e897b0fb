-- One row is an unusable row of one file.
-- Parameters: file, max_characters
select
    $file as file,
    reason,
    left("row", $max_characters) as "row"  -- noqa: RF06
from unusable
