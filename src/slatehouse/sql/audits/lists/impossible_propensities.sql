-- One row is a recommendation whose propensity is not a chance above zero.
select
    user_id,
    rank,
    item_id,
    propensity
from recommendations
where not (propensity > 0 and propensity <= 1)
