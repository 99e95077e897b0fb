-- One row is a pair of the retrieval pool, by index, each user's oldest first.
select
    audience.user_index,
    catalogue.item_index,
    epoch(retrieval_pool.engaged_at) / 86400 as engaged_day,
    cast(retrieval_pool.weight as float) as weight
from retrieval_pool
inner join audience on retrieval_pool.user_id = audience.user_id
inner join catalogue on retrieval_pool.item_id = catalogue.item_id
order by audience.user_index, engaged_day, catalogue.item_index
