-- One row is an item's neighbours as a Redis field and value.
-- Parameters: piece, pieces
select
    item_id as field,
    to_json({
        'release_id': any_value(release_id),
        'items': list({ 'rank': rank, 'item_id': similar_item_id, 'score': score } order by rank)
    }) as value
from served_similar_items
where hash(item_id) % $pieces = $piece
group by item_id
