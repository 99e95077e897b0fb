-- One row is a list as a Redis field and value. No user has the empty id, so the fallback takes it.
-- Parameters: piece, pieces
select
    coalesce(user_id, '') as field,
    to_json({
        'release_id': any_value(release_id),
        'policy': any_value(policy),
        'experiment': any_value(experiment),
        'variant': any_value(variant),
        'items': list({
            'rank': rank,
            'item_id': item_id,
            'score': score,
            'is_random': is_random,
            'is_shuffled': is_shuffled,
            'propensity': propensity,
            'team': team
        } order by rank)
    }) as value
from served_lists
where hash(user_id) % $pieces = $piece
group by user_id
