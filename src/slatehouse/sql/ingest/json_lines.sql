-- One row is a line of a JSON Lines file that is not blank.
-- Parameters: path, limit
select
    line,
    starts_with(ltrim(line), '{') and json_valid(line) as is_object
from
    read_csv(
        $path,
        columns = { 'line': 'varchar' }, delim = chr(1), quote = '', escape = '', header = false,
        auto_detect = false, hive_partitioning = false, max_line_size = $limit
    )
where trim(line) != ''
