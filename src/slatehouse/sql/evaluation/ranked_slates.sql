-- One row is an item of a slate, ranked by score. Ties are broken by a hash of slate and item,
-- and count half in beaten_share, the share of the slate's unchosen items that score lower.
select
    unit_index,
    item_code,
    cast(row_number() over best_first as integer) as rank,
    (
        count(*) filter (where not is_relevant) over worst_first
        + count(*) filter (where not is_relevant) over slate
        - count(*) filter (where not is_relevant) over highest_first
    ) / (2 * count(*) filter (where not is_relevant) over slate) as beaten_share
from scored_items
window
    slate as (partition by unit_index),
    best_first as (partition by unit_index order by score desc, tie_key asc),
    highest_first as (partition by unit_index order by score desc),
    worst_first as (partition by unit_index order by score asc)
