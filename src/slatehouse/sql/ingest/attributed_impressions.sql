-- One row is an impression with its final slate id, click and dismissal.
with joined as (
    select
        shown.*,
        reused_slates.slate_id is not null as __is_reused,
        coalesce(shown.user_id, '') || '|' || replace(coalesce(shown.surface, ''), '|', '%7C')
            as __owner,
        least(
            case
                when coalesce(shown.clicked, shown.clicked_at is not null)
                    then coalesce(shown.clicked_at, shown.shown_at)
            end,
            attributions.clicked_at
        ) as __clicked_at,
        least(
            case
                when coalesce(shown.dismissed, shown.dismissed_at is not null)
                    then coalesce(shown.dismissed_at, shown.shown_at)
            end,
            attributions.dismissed_at
        ) as __dismissed_at
    from timed_impressions as shown
    left join attributions
        on
            shown.shown_at = attributions.shown_at
            and shown.item_id = attributions.item_id
            and shown.user_id is not distinct from attributions.user_id
            and shown.slate_id is not distinct from attributions.slate_id
            and shown.surface is not distinct from attributions.surface
            and shown.position is not distinct from attributions.position
    left join reused_slates
        on
            shown.slate_id = reused_slates.slate_id
            and shown.user_id is not distinct from reused_slates.user_id
            and shown.surface is not distinct from reused_slates.surface
)

select
    * replace (  -- noqa: AM04
        case
            when slate_id is null then __owner || '|' || epoch_us(__slate_at)
            when __is_reused then slate_id || '~' || __owner
            else slate_id
        end as slate_id,
        __clicked_at is not null as clicked,
        case when __clicked_at < shown_at then shown_at else __clicked_at end as clicked_at,
        __dismissed_at is not null as dismissed,
        case when __dismissed_at < shown_at then shown_at else __dismissed_at end as dismissed_at
    )
from joined
