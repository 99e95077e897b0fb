-- One row is an item that a supplied policy may put at a position. A null owner is anyone else.
select
    user_id as owner,
    cast(coalesce(position, rank) as integer) as position,
    item_id,
    cast(sum(cast(coalesce(probability, 1) as decimal(18, 17))) as double) as probability
from offered
group by all
order by all
