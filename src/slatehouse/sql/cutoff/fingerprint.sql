-- The one row changes whenever a row that the cutoff knows does.
select
    (select sum(hash(impressions)) from impressions) as impressions_hash,
    (select sum(hash(events)) from events) as events_hash,
    (select sum(hash(item_versions)) from item_versions) as items_hash,
    (select sum(hash(users)) from users) as users_hash
