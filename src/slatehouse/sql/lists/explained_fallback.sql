-- One row is a slot of the fallback list.
select
    rank,
    item_id,
    source as sources,
    score
from fallback_recommendations
order by rank
