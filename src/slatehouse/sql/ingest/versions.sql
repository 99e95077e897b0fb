-- One row is a version of an item or a user, after one more edit of the catalogue.
-- Parameters: is_first, may_unlist, ingested_at, published_cutoff
with stored as (
    select * from compared_rows
    where __role = 'stored'
),

replaced as (
    select * from compared_rows
    where __role = 'replaced'
    qualify row_number() over (partition by __id, updated_at, __file order by __order desc) = 1
),

newest as (
    select * from stored
    qualify row_number() over (partition by __id order by known_from desc nulls last) = 1
),

-- Of two rows for the same id and time, the later one counts.
offered as (
    select * from compared_rows
    where __role = 'new' and __is_usable
    qualify row_number() over (partition by __id, updated_at order by __file desc, __order desc) = 1
),

-- A row that its file already had is no news, and must not undo what another file has said since.
fresh as (
    select offered.*
    from offered
    anti join replaced
        on
            offered.__id = replaced.__id
            and offered.__file = replaced.__file
            and offered.__content = replaced.__content
            and offered.updated_at is not distinct from replaced.updated_at
),

sequenced as (
    select
        fresh.*,
        newest.__id is null and row_number() over (
            partition by fresh.__id order by fresh.updated_at nulls first
        ) = 1 as __is_debut,
        coalesce(
            lag(fresh.__content) over (
                partition by fresh.__id order by fresh.updated_at nulls first
            ),
            case when newest.is_listed then newest.__content end
        ) as __previous_content,
        newest.known_from as __not_before,
        nullif(fresh.updated_at, newest.updated_at) as __stated_at
    from fresh
    left join newest on fresh.__id = newest.__id
    where coalesce(fresh.updated_at >= newest.updated_at or not newest.is_listed, true)
),

changed as (
    select
        * replace (
            true as is_listed,
            case
                when not ($is_first and __is_debut)
                    then greatest(
                        coalesce(
                            case when __is_debut then __published_at end,
                            __stated_at,
                            $ingested_at::timestamptz
                        ),
                        $published_cutoff::timestamptz,
                        __not_before
                    )
            end as known_from
        )
    from sequenced
    where __content is distinct from __previous_content
),

unlisted as (
    select
        newest.* replace (
            'unlisted' as __role,
            false as is_listed,
            greatest($ingested_at::timestamptz, $published_cutoff::timestamptz, newest.known_from)
                as known_from
        )
    from newest
    semi join replaced on newest.__id = replaced.__id
    anti join present_ids on newest.__id = present_ids.__id
    where $may_unlist and newest.is_listed
),

every_version as (
    select * from stored
    union all
    select * exclude (__is_debut, __previous_content, __not_before, __stated_at) from changed
    union all
    select * from unlisted
)

select * exclude (__role, __order, __file, __is_usable, __content, __published_at)  -- noqa: AM04
from every_version
qualify row_number() over (
    partition by __id, known_from order by __role = 'stored', updated_at desc nulls last
) = 1
