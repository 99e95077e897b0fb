-- One row is an item in a sample user's history or list. One user is drawn for each of three
-- lengths of history, by a hash, so that the sample is not picked for its looks.
-- Parameters: length
with histories as (
    select
        user_id,
        count(*) as history_length
    from retrieval_pool
    group by user_id
),

sampled as (
    select
        recommendations.user_id,
        coalesce(histories.history_length, 0) as history_length
    from recommendations
    left join histories on recommendations.user_id = histories.user_id
    where recommendations.rank = 1
    qualify row_number() over (
        partition by histories.history_length >= 1, histories.history_length >= 5
        order by hash(recommendations.user_id)
    ) = 1
),

entries as (
    select
        user_id,
        'history' as part,
        row_number() over (partition by user_id order by engaged_at desc, item_id asc) as rank,
        item_id,
        null as source
    from retrieval_pool
    where user_id in (select sampled.user_id from sampled)
    union all
    select
        user_id,
        'list' as part,
        rank,
        item_id,
        source
    from recommendations
    where user_id in (select sampled.user_id from sampled)
)

select
    sampled.history_length,
    entries.part,
    entries.source,
    coalesce(left(items.title, 200), entries.item_id) as title,
    left(items.category, 60) as category
from entries
inner join sampled on entries.user_id = sampled.user_id
left join items on entries.item_id = items.item_id
where entries.rank <= $length
order by sampled.history_length desc, entries.part asc, entries.rank asc
