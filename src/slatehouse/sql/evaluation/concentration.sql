-- One row is a sample of slots, with how they spread over item_count items. `slot_counts` has a
-- row for each item that holds a slot; the other items count as zeros.
with ordered as (
    select
        sample,
        item_count,
        slot_count,
        row_number() over (partition by sample order by slot_count desc) as place
    from slot_counts
)

select
    sample,
    count(*) / item_count as coverage,
    sum((item_count + 1 - 2 * place) * slot_count) / (item_count * sum(slot_count)) as gini,
    sum(slot_count) filter (where 100 * (place - 1) < item_count) / sum(slot_count)
        as top_1pct_share
from ordered
group by sample, item_count
order by sample
