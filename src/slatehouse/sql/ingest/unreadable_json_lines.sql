-- One row is a line that is not a JSON object.
select
    'the line is not a JSON object' as reason,
    line as "row",  -- noqa: RF06
    1 as lines
from json_lines
where not is_object
