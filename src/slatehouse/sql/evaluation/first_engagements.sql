-- One row is an item that a user of the evaluated period has engaged with. It is relevant if the
-- first engagement was in that period.
-- Parameters: cutoff
with visitors as (
    select user_id from reactions
    where reacted_at >= $cutoff
    union
    select user_id from later_impressions
)

select
    reactions.user_id,
    reactions.item_id,
    min(reactions.reacted_at) >= $cutoff as is_relevant
from reactions
semi join visitors on reactions.user_id = visitors.user_id
where reactions.meaning = 'engagement'
group by reactions.user_id, reactions.item_id
