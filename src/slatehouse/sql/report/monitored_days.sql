-- One row is a monitor on one of the newest days, and whether it raised an alert then.
-- Parameters: days
select
    monitors.day,
    monitors.stream,
    monitors.metric,
    monitors.value,
    alerts.day is not null as is_alert
from monitors
left join alerts
    on
        monitors.day = alerts.day
        and monitors.stream = alerts.stream
        and monitors.metric = alerts.metric
qualify monitors.day > max(monitors.day) over () - $days
order by monitors.day, monitors.stream
