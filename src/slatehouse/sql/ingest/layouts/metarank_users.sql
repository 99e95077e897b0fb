-- One row is a Metarank user event. The column `fields` is spread into further columns.
select
    user as user_id,
    timestamp as updated_at,
    '{' || array_to_string(list_transform(
        json_extract(fields, '$[*]'), lambda f: (f -> 'name') || ':' || (f -> 'value')
    ), ',') || '}' as fields
from original
where event = 'user'
