-- No rows, with the columns of delivered_slates: for logs that have no slate ids.
select
    null::varchar as slate_id,
    null::varchar as user_id,
    null::varchar as surface,
    null::date as day,
    null::timestamptz as first_at
where false
