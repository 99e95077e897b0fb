-- One row is an item that is eligible at the cutoff, with the slots it holds in the top k.
-- Parameters: ks
with depths as (
    select unnest($ks) as k
),

by_rank as (
    select
        item_code,
        rank,
        count(*) as slot_count
    from ranked
    group by item_code, rank
),

eligible as (
    select
        item_code,
        count(*) over () as item_count
    from coded_items
    where is_eligible
)

select
    depths.k as sample,
    eligible.item_count,
    cast(sum(by_rank.slot_count) as bigint) as slot_count
from by_rank
inner join eligible on by_rank.item_code = eligible.item_code
inner join depths on by_rank.rank <= depths.k
group by depths.k, eligible.item_code, eligible.item_count
