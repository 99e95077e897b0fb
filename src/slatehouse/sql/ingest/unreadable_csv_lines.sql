-- One row is a record that the CSV reader refused. An unclosed quote makes one of many lines.
select
    'the line does not fit the header (' || min(lower(error_type::varchar)) || ')' as reason,
    trim(any_value(csv_line), chr(10)) as "row",  -- noqa: RF06
    len(string_split(trim(any_value(csv_line), chr(10)), chr(10)))::integer as lines
from reject_errors
where regexp_matches(csv_line, '[^\s,;|]')
group by line
