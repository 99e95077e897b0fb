-- One row is an impression of the period that events clicked or dismissed, with the earliest
-- time of each. An event goes to the slate that it names, else to the user's latest impression
-- of the item within the window.
-- Parameters: start, end, window, slate_window (both in microseconds)
with reactions as (
    select distinct
        user_id,
        item_id,
        slate_id,
        event_at,
        meaning
    from interpreted_events
    where meaning != 'nothing' and epoch_us(event_at) >= epoch_us($start) - $window
),

named as (
    select
        shown.user_id,
        shown.item_id,
        shown.slate_id,
        shown.surface,
        shown.position,
        shown.shown_at,
        reactions.event_at,
        reactions.meaning
    from period_rows as shown
    inner join reactions
        on shown.slate_id = reactions.slate_id and shown.item_id = reactions.item_id
    where
        coalesce(shown.user_id = reactions.user_id, true)
        -- A clock that is behind can put a click shortly before its impression.
        and epoch_us(reactions.event_at) - epoch_us(shown.shown_at)
        between -$window and $slate_window
    -- Choosing within a day keeps the choice the same however days are batched.
    qualify row_number() over (
        partition by
            reactions.user_id, reactions.item_id, reactions.slate_id, reactions.event_at,
            reactions.meaning, shown.shown_at::date
        order by
            shown.shown_at > reactions.event_at,
            abs(epoch_us(reactions.event_at) - epoch_us(shown.shown_at)),
            shown.position, shown.surface, shown.user_id
    ) = 1
),

-- Impressions just after the period compete for its last events.
rivals as (
    select user_id, item_id, slate_id, surface, position, shown_at  -- noqa: LT09
    from period_rows
    union all
    select user_id, item_id, slate_id, surface, position, shown_at  -- noqa: LT09
    from later_impressions
    where shown_at >= $end and shown_at <= make_timestamptz(epoch_us($end) + $window)
),

unnamed_reactions as (
    select *
    from reactions
    where
        slate_id is null
        or (select bool_or(shown.slate_id is null) from period_rows as shown)
),

candidates as (
    select rivals.*
    from rivals
    semi join unnamed_reactions
        on rivals.user_id = unnamed_reactions.user_id and rivals.item_id = unnamed_reactions.item_id
    qualify row_number() over (
        partition by rivals.user_id, rivals.item_id, rivals.shown_at
        order by rivals.position, rivals.slate_id, rivals.surface
    ) = 1
),

latest as (
    select
        candidates.*,
        events.event_at,
        events.meaning
    from unnamed_reactions as events
    asof inner join candidates
        on
            events.user_id = candidates.user_id
            and events.item_id = candidates.item_id
            and events.event_at >= candidates.shown_at
    where
        epoch_us(events.event_at) - epoch_us(candidates.shown_at) <= $window
        and (events.slate_id is null or candidates.slate_id is null)
),

attributed as (
    select * from named
    union all
    select * from latest
)

select
    user_id,
    item_id,
    slate_id,
    surface,
    position,
    shown_at,
    min(event_at) filter (where meaning = 'engagement') as clicked_at,
    min(event_at) filter (where meaning = 'dismissal') as dismissed_at
from attributed
group by user_id, item_id, slate_id, surface, position, shown_at
