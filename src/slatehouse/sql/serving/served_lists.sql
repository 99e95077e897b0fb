-- One row is a slot that may still be served. Ranks close up, and a row that has moved loses its
-- propensity, which was the chance of its old rank.
with kept as (
    select
        released_lists.*,
        coalesce(
            len(list_filter(withheld_ranks.ranks, lambda r: r < rank)),  -- noqa: RF02
            0
        ) as places_moved
    from released_lists
    left join withheld_ranks
        on
            not withheld_ranks.is_similar
            and released_lists.user_id is not distinct from withheld_ranks.owner_id
    where not coalesce(list_contains(withheld_ranks.ranks, released_lists.rank), false)
)

select
    * exclude (places_moved) replace (  -- noqa: AM04
        (rank - places_moved)::integer as rank,
        case when places_moved = 0 then propensity end as propensity
    )
from kept
order by user_id nulls last, rank
