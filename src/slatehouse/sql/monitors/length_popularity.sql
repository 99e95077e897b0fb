-- The one row holds the rank correlation between the length of an item's ALS vector and the number
-- of users who engaged with it.
with engaged as (
    select
        item_id,
        count(*) as user_count
    from retrieval_pool
    group by item_id
),

ranked as (
    select
        rank() over (order by lengths.length) + count(*) over (order by lengths.length) as a,
        rank() over (order by engaged.user_count) + count(*) over (order by engaged.user_count) as b
    from engaged
    inner join lengths on engaged.item_id = lengths.item_id
)

select round(corr(a, b), 9) as length_popularity
from ranked
