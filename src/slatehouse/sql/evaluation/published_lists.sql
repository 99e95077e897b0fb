-- One row is a slot in a release's lists. Those with no user are the fallback list.
select
    user_id,
    rank,
    item_id,
    score,
    is_random
from recommendations
union all
select
    null as user_id,
    rank,
    item_id,
    score,
    false as is_random
from fallback_recommendations
