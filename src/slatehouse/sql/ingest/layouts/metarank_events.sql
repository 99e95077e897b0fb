-- One row is a Metarank interaction event. The column `fields` is spread into further columns.
select
    user as user_id,
    item as item_id,
    timestamp as event_at,
    type as event_type,
    ranking as slate_id,
    '{' || array_to_string(list_transform(
        json_extract(fields, '$[*]'), lambda f: (f -> 'name') || ':' || (f -> 'value')
    ), ',') || '}' as fields
from original
where event = 'interaction'
