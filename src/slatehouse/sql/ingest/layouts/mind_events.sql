-- One row is a click in a MIND user's history. These have no times and come before the logged
-- period, so they are put just before the user's first impression in the file.
with readers as (
    select
        user_id,
        min(try_strptime(time, '%m/%d/%Y %I:%M:%S %p')) as first_at,
        arg_min(history, try_strptime(time, '%m/%d/%Y %I:%M:%S %p')) as history
    from original
    group by user_id
)

select
    user_id,
    first_at - interval 1 second as event_at,
    'history' as event_type,
    unnest(string_split(history, ' ')) as item_id
from readers
