-- One row is a list that is owed and is short with no reason, too long or has a gap in its ranks,
-- or a list that is owed to nobody. A null user stands for the fallback list.
-- Parameters: list_size, dormant_days
with owed as (
    select logged_users.user_id
    from logged_users
    cross join log_bounds
    where epoch(logged_users.last_logged_at) >= log_bounds.newest_second - 86400 * $dormant_days
    union all
    select null as user_id
),

slots as (
    select
        user_id,
        rank
    from recommendations
    union all
    select
        null as user_id,
        rank
    from fallback_recommendations
),

lengths as (
    select
        user_id,
        count(*) as length,
        min(rank) = 1 and max(rank) = count(*) as has_every_rank
    from slots
    group by user_id
),

owed_lengths as (
    select
        owed.user_id,
        coalesce(lengths.length, 0) as length,
        coalesce(lengths.has_every_rank, true) as has_every_rank
    from owed
    left join lengths on owed.user_id is not distinct from lengths.user_id
),

explained as (
    select * from short_lists
    where trim(reason) != ''
)

select
    owed_lengths.user_id,
    owed_lengths.length,
    case
        when owed_lengths.length > $list_size then 'too long'
        when not owed_lengths.has_every_rank then 'a rank is missing'
        else 'short, with no reason'
    end as problem
from owed_lengths
left join explained
    on
        owed_lengths.user_id is not distinct from explained.user_id
        and owed_lengths.length = explained.length
where
    owed_lengths.length > $list_size
    or not owed_lengths.has_every_rank
    or (owed_lengths.length < $list_size and explained.reason is null)
union all
select
    lengths.user_id,
    lengths.length,
    'the user is not in the logs before the cutoff' as problem
from lengths
anti join logged_users on lengths.user_id = logged_users.user_id
where lengths.user_id is not null
