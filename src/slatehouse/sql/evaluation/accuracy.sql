-- One row is a query with a hit in its top k, with its metrics as trec_eval defines them.
-- Terms are summed as decimals, so that the order of rows cannot change a result.
-- Parameters: ks
with depths as (
    select unnest($ks) as k
),

discounts as (
    select
        place,
        cast(1 / log2(place + 1) as decimal(18, 15)) as gain,
        sum(cast(1 / log2(place + 1) as decimal(18, 15))) over (order by place) as ideal_gain
    from generate_series(1, list_max($ks)) as places (place)
),

hits as (
    select
        answers.query_index,
        answers.relevant_count,
        answers.is_head,
        ranked.rank,
        row_number() over (partition by answers.query_index order by ranked.rank) as hit_number
    from ranked
    inner join answers
        on ranked.unit_index = answers.unit_index and ranked.item_code = answers.item_code
),

sums as (
    select
        hits.query_index,
        hits.relevant_count,
        depths.k,
        count(*) as hit_count,
        count(*) filter (where not hits.is_head) as unexpected_count,
        min(hits.rank) as first_rank,
        sum(discounts.gain) as gain,
        sum(cast(hits.hit_number / hits.rank as decimal(18, 15))) as precisions
    from hits
    inner join depths on hits.rank <= depths.k
    inner join discounts on hits.rank = discounts.place
    group by hits.query_index, hits.relevant_count, depths.k
)

select
    sums.query_index,
    sums.k,
    cast(sums.gain as double) / cast(discounts.ideal_gain as double) as ndcg,
    sums.hit_count / sums.relevant_count as recall,
    sums.hit_count / sums.k as precision,
    cast(sums.precisions as double) / sums.relevant_count as map,
    1 / sums.first_rank as mrr,
    cast(1 as double) as hit_rate,
    sums.unexpected_count / sums.k as serendipity
from sums
inner join discounts on least(sums.k, sums.relevant_count) = discounts.place
