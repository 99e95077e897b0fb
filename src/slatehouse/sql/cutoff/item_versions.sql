-- One row is a version, known before the cutoff, of an item published before it.
-- Parameters: cutoff
select *  -- noqa: AM04
from ingested_items
where
    (known_from is null or known_from < $cutoff)
    and item_id in (select items.item_id from items)
