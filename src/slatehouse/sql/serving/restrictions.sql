-- One row is an item that today's catalogue withholds from everyone, or from some users.
-- When old logs are replayed, expiry follows the newest cutoff until `present_since`.
-- Parameters: now, newest_cutoff, present_since, max_dropped_share
with newest_versions as (
    select *
    from items
    where known_from is null or known_from <= $now
    qualify row_number() over (partition by item_id order by known_from desc nulls last) = 1
),

-- A catalogue that has lost most of what is being served is a failed export, not a takedown.
dropped as (
    select coalesce(avg((not is_listed)::integer) <= $max_dropped_share, true) as is_credible
    from newest_versions
    where item_id in (select released_lists.item_id from released_lists)
),

judged as (
    select
        newest_versions.item_id,
        newest_versions.min_age,
        list_transform(newest_versions.regions, lambda name: lower(name)) as regions,  -- noqa: RF02
        coalesce(
            newest_versions.blocked
            or (not newest_versions.is_listed and dropped.is_credible)
            or newest_versions.expires_at <= $newest_cutoff
            or newest_versions.expires_at between $present_since and $now,
            false
        ) as is_withdrawn
    from newest_versions
    cross join dropped
)

select
    item_id,
    is_withdrawn,
    regions,
    min_age
from judged
where is_withdrawn or len(regions) > 0 or min_age > 0
