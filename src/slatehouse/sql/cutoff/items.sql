-- One row is an item published before the cutoff, in the newest version known by then.
-- Parameters: cutoff
with newest_versions as (
    select *
    from ingested_items
    where known_from is null or known_from < $cutoff
    qualify row_number() over (partition by item_id order by known_from desc nulls last) = 1
)

select *  -- noqa: AM04
from newest_versions
where published_at is null or published_at < $cutoff
