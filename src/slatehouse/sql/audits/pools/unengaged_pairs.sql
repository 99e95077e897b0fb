-- One row is a retrieval row that is not marked as sampled, and has no engagement before the cutoff
-- behind it or is dated after the cutoff.
-- Parameters: cutoff
select
    pool.user_id,
    pool.item_id,
    pool.label_kind,
    pool.engaged_at
from retrieval_pool as pool
left join reacted_pairs
    on pool.user_id = reacted_pairs.user_id and pool.item_id = reacted_pairs.item_id
where
    pool.engaged_at >= $cutoff
    or (pool.label_kind != 'sampled' and reacted_pairs.first_engaged_at is null)
