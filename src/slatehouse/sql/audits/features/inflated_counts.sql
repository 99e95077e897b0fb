-- One row is a training row that counts more engagements than the logs held when its features
-- were supposedly made.
with instants as (
    select distinct features_as_of from ranker_features
),

earlier_pairs as not materialized (
    select
        instants.features_as_of,
        reacted_pairs.user_id,
        reacted_pairs.item_id
    from reacted_pairs
    inner join instants on reacted_pairs.first_engaged_at < instants.features_as_of
),

by_user as (
    select
        features_as_of,
        user_id,
        count(*) as pair_count
    from earlier_pairs
    group by features_as_of, user_id
),

by_item as (
    select
        features_as_of,
        item_id,
        count(*) as pair_count
    from earlier_pairs
    group by features_as_of, item_id
),

compared as (
    select
        features.slate_id,
        features.user_id,
        features.item_id,
        case
            when features."feature:has_engaged" > 0 and earlier_pairs.item_id is null
                then 'has_engaged'
            when features."feature:user_engagements" > ln(1.5 + coalesce(by_user.pair_count, 0))
                then 'user_engagements'
            when features."feature:item_engaged_users" > ln(1.5 + coalesce(by_item.pair_count, 0))
                then 'item_engaged_users'
        end as feature
    from ranker_features as features
    left join earlier_pairs
        on
            features.features_as_of = earlier_pairs.features_as_of
            and features.user_id = earlier_pairs.user_id
            and features.item_id = earlier_pairs.item_id
    left join by_user
        on features.features_as_of = by_user.features_as_of and features.user_id = by_user.user_id
    left join by_item
        on features.features_as_of = by_item.features_as_of and features.item_id = by_item.item_id
)

select
    slate_id,
    user_id,
    item_id,
    feature
from compared
where feature is not null
