-- One row is a Metarank item event. Its words make the text, and its first genre the category.
-- The column `fields` is spread into further columns.
with items as (
    select
        item,
        timestamp,
        '{' || array_to_string(list_transform(
            json_extract(fields, '$[*]'), lambda f: (f -> 'name') || ':' || (f -> 'value')
        ), ',') || '}' as fields
    from original
    where event = 'item'
)

select
    item as item_id,
    timestamp as updated_at,
    fields,
    array_to_string(list_transform(
        [
            'text', 'description', 'genres', 'categories', 'tags', 'actors', 'director',
            'author', 'brand'
        ],
        lambda name: coalesce(
            nullif(array_to_string(json_extract_string(fields -> name, '$[*]'), ', '), ''),
            nullif(fields ->> name, '[]')
        )
    ), '. ') as text,
    coalesce(
        fields ->> '$.category[0]',
        fields ->> '$.category',
        fields ->> '$.categories[0]',
        fields ->> '$.genres[0]'
    ) as category
from items
