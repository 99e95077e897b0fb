-- The one row holds the share of slots whose item was in the same user's list the night before,
-- among users with a list on both nights. Beyond max_rows slots, users are sampled.
-- Parameters: max_rows
with sampling as (
    select 1 + count(*) // $max_rows as stride
    from recommendations
),

earlier as (
    select
        user_id,
        list(item_id) as item_ids
    from earlier_recommendations
    where hash(user_id) % (select sampling.stride from sampling) = 0
    group by user_id
)

select count_if(list_contains(earlier.item_ids, recommendations.item_id)) / count(*) as list_overlap
from recommendations
inner join earlier on recommendations.user_id = earlier.user_id
