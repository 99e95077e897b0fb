-- One row is an event with its meaning and weight.
-- Parameters: default_type
with judged as (
    select
        plain_events.* replace (event_rules.event_type as event_type),
        event_rules.weight,
        case
            when plain_events.value <= event_rules.dismissal_value then 'dismissal'
            when plain_events.value < event_rules.min_value then 'nothing'
            -- It could have gone either way, as with a rating that has no stars.
            when plain_events.value is null and event_rules.dismissal_value is not null
                then 'nothing'
            else event_rules.meaning
        end as meaning
    from plain_events
    inner join event_rules
        on
            coalesce(plain_events.event_type, $default_type::varchar)
            is not distinct from event_rules.event_type
)

select * replace (case when meaning = 'engagement' then weight else 0 end as weight)  -- noqa: AM04
from judged
