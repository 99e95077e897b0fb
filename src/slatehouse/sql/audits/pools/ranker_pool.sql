-- One row is a readable row of someone's own pool, under the lake's id for its slate. Where several
-- users or surfaces share a slate id, ingest appends ~ and the owner to all but the first.
with renamed as (
    select
        offered.slate_id,
        offered.user_id,
        offered.item_id,
        min(impressions.slate_id) as lake_slate_id
    from impressions
    inner join offered
        on
            impressions.item_id = offered.item_id
            and impressions.user_id is not distinct from offered.user_id
    where
        contains(impressions.slate_id, '~')
        and starts_with(impressions.slate_id, offered.slate_id || '~')
    group by offered.slate_id, offered.user_id, offered.item_id
)

select
    coalesce(renamed.lake_slate_id, offered.slate_id) as slate_id,
    offered.user_id,
    offered.item_id,
    offered.shown_at,
    offered.label,
    offered.label_kind
from offered
left join renamed
    on
        offered.slate_id = renamed.slate_id
        and offered.item_id = renamed.item_id
        and offered.user_id is not distinct from renamed.user_id
where
    not offered.is_unreadable
    and offered.slate_id is not null
    and offered.item_id is not null
    and offered.label is not null
