-- One row is an evaluated impression that the models could have learned from.
-- Parameters: cutoff
select
    evaluated.slate_id,
    evaluated.item_id,
    evaluated.shown_at,
    pool.item_id is not null as is_in_pool
from evaluated
left join ranker_pool as pool
    on
        evaluated.slate_id = pool.slate_id
        and evaluated.item_id = pool.item_id
        and evaluated.shown_at = pool.shown_at
where evaluated.shown_at < $cutoff or pool.item_id is not null
