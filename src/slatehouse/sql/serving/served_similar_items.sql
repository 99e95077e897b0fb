-- One row is a neighbour that may still be served. Ranks close up.
select
    similar_items.item_id,
    row_number() over (partition by similar_items.item_id order by similar_items.rank)::integer
        as rank,
    similar_items.similar_item_id,
    similar_items.score,
    similar_items.release_id,
    similar_items.cutoff
from similar_items
left join withheld_ranks
    on withheld_ranks.is_similar and similar_items.item_id = withheld_ranks.owner_id
where not coalesce(list_contains(withheld_ranks.ranks, similar_items.rank), false)
order by similar_items.item_id, similar_items.rank
