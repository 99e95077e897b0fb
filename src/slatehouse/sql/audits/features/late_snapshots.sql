-- One row is a training row whose features, or whose ALS model, were made from logs that run past
-- the opening of its slate.
-- Parameters: made_at (the column that says how far those logs ran)
with dated as (
    select
        slate_id,
        item_id,
        min(shown_at) over (partition by slate_id) as opened_at,
        columns(lambda name: name = $made_at) as logs_until
    from ranker_features
)

select
    slate_id,
    item_id,
    opened_at,
    logs_until
from dated
where not coalesce(logs_until <= opened_at, false)
