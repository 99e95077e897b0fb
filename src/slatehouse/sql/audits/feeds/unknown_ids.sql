-- One row is an id in the saved id maps that nothing named before the cutoff.
-- Parameters: cutoff
with existing_items as (
    select item_id from known_items
    where first_logged_at is not null or coalesce(published_at < $cutoff, true)
)

select
    'catalogue' as id_map,
    catalogue.item_id as id
from catalogue
anti join existing_items on catalogue.item_id = existing_items.item_id
where catalogue.item_id is not null
union all
select
    'audience' as id_map,
    audience.user_id as id
from audience
anti join logged_users on audience.user_id = logged_users.user_id
where audience.user_id is not null
