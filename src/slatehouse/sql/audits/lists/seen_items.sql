-- One row is a listed item that its user had engaged with or dismissed, unless settings allow it.
-- Parameters: allow_repeats, allow_dismissed
select
    listed.user_id,
    listed.item_id,
    reacted_pairs.first_engaged_at,
    reacted_pairs.last_dismissed_at
from listed
inner join reacted_pairs
    on listed.user_id = reacted_pairs.user_id and listed.item_id = reacted_pairs.item_id
where
    (reacted_pairs.first_engaged_at is not null and not $allow_repeats)
    or (reacted_pairs.last_dismissed_at is not null and not $allow_dismissed)
