-- One row is an impression before the cutoff whose propensity is not a chance above zero.
-- Parameters: cutoff
select
    slate_id,
    user_id,
    item_id,
    shown_at,
    propensity
from impressions
where shown_at < $cutoff and not (propensity > 0 and propensity <= 1)
