-- One row is an item of a Metarank ranking event. Lines of no known kind come through, to be
-- rejected. The column `fields` is spread into further columns.
with rankings as (
    select
        id,
        user as user_id,
        timestamp,
        json_transform(fields, '[{"name": "varchar", "value": "json"}]') as fields,
        json_transform(
            items, '[{"id": "varchar", "fields": [{"name": "varchar", "value": "json"}]}]'
        ) as items
    from original
    where coalesce(event, '') not in ('interaction', 'item', 'user')
),

shown as (
    select
        id,
        user_id,
        timestamp,
        fields,
        unnest(coalesce(items, [null])) as item,
        generate_subscripts(coalesce(items, [null]), 1) as position
    from rankings
)

select
    user_id,
    item['id'] as item_id,
    timestamp as shown_at,
    id as slate_id,
    position,
    '{' || array_to_string(list_transform(
        list_concat(item['fields'], fields), lambda f: to_json(f['name']) || ':' || f['value']
    ), ',') || '}' as fields
from shown
