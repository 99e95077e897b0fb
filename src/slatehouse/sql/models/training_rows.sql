-- One row is a row of the ranker's pool, from a slate with both a chosen and an unchosen item,
-- with how it was presented.
-- Parameters: anonymous_index, wanted
with contested as (
    select
        *,
        min(shown_at) over (partition by slate_id) as opened_at
    from ranker_pool
    qualify min(label) over (partition by slate_id) < max(label) over (partition by slate_id)
),

presented as (
    select impressions.*
    from impressions
    semi join contested on impressions.slate_id = contested.slate_id
),

presentations as (
    select
        slate_id,
        item_id,
        min(cast(columns(lambda name: list_contains($wanted, name)) as varchar))
            as 'shown:\0'  -- noqa: RF05
    from presented
    group by slate_id, item_id
)

select  -- noqa: AM04
    contested.slate_id,
    contested.user_id,
    contested.item_id,
    contested.shown_at,
    contested.opened_at,
    contested.position,
    contested.label,
    contested.weight,
    cast(coalesce(audience.user_index, $anonymous_index) as integer) as user_index,
    catalogue.item_index,
    presentations.* exclude (slate_id, item_id)  -- noqa: RF02
from contested
inner join presentations
    on contested.slate_id = presentations.slate_id and contested.item_id = presentations.item_id
inner join catalogue on contested.item_id = catalogue.item_id
left join audience on contested.user_id = audience.user_id
order by contested.opened_at, contested.slate_id, contested.item_id
