-- The one row counts what keeps the table `offered` from being a policy.
with slots as (
    select sum(coalesce(probability, 1)) as total
    from offered
    group by user_id, coalesce(position, rank)
)

select
    count(*) as row_count,
    count(*) filter (
        where item_id is null or coalesce(position, rank, 0) < 1
    ) as unplaced_count,
    count(*) filter (where not coalesce(probability between 0 and 1, false)) as improper_count,
    count(probability) > 0 as has_probabilities,
    -- Leaves room for probabilities that were rounded.
    (
        select count(*) from slots
        where slots.total > 1.01
    ) as overfull_count
from offered
