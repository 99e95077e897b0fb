-- One row is an article of a MIND impression. MIND shuffles each list, so there is no position.
-- An entry with no label, as in the test split, is passed on as it is, to be rejected.
with entries as (
    select
        impression_id,
        user_id,
        coalesce(try_strptime(time, '%m/%d/%Y %I:%M:%S %p')::varchar, time) as shown_at,
        unnest(string_split(coalesce(impressions, ''), ' ')) as entry
    from original
)

select
    impression_id as slate_id,
    user_id,
    shown_at,
    regexp_replace(entry, '-[01]$', '') as item_id,
    regexp_replace(entry, '^.*-', '') as clicked
from entries
