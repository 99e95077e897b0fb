-- One row is a training row that the ranker's pool does not hold with that user, time and label.
select
    features.slate_id,
    features.user_id,
    features.item_id,
    features.label
from ranker_features as features
anti join ranker_pool as pool
    on
        features.slate_id = pool.slate_id
        and features.item_id = pool.item_id
        and features.user_id is not distinct from pool.user_id
        and features.shown_at = pool.shown_at
        and features.label = pool.label
