-- One row is a monitor's value on a day.
-- Parameters: day
select
    stream || '_' || metric as name,
    value
from monitors
where day = $day
order by name
