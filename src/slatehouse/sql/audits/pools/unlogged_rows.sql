-- One row is a row with no impression of that item in that slate for that user. It is misplaced if
-- the item was shown to the user elsewhere, or in the slate to someone else.
-- Parameters: is_misplaced
with unlogged as (
    select * from pool_rows
    where logged_at is null
),

shown_to_user as (
    select distinct
        unlogged.user_id,
        unlogged.item_id
    from impressions
    inner join unlogged
        on impressions.user_id = unlogged.user_id and impressions.item_id = unlogged.item_id
),

shown_in_slate as (
    select distinct
        unlogged.slate_id,
        unlogged.item_id
    from impressions
    inner join unlogged
        on impressions.slate_id = unlogged.slate_id and impressions.item_id = unlogged.item_id
)

select
    unlogged.slate_id,
    unlogged.user_id,
    unlogged.item_id,
    unlogged.label
from unlogged
left join shown_to_user
    on unlogged.user_id = shown_to_user.user_id and unlogged.item_id = shown_to_user.item_id
left join shown_in_slate
    on unlogged.slate_id = shown_in_slate.slate_id and unlogged.item_id = shown_in_slate.item_id
where (coalesce(shown_to_user.item_id, shown_in_slate.item_id) is not null) = $is_misplaced
