-- One row is a row of someone's own pool that lacks a value, or has one that could not be read.
select
    slate_id,
    user_id,
    item_id,
    label
from offered
where is_unreadable or slate_id is null or item_id is null or label is null
