-- One row is a day with an impression from before an instant, and a reaction to it from after.
-- Parameters: until
select distinct cast(shown_at as date) as day
from impressions
where shown_at < $until and (clicked_at >= $until or dismissed_at >= $until)
