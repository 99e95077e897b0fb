-- One row is a verdict on a day of a log, by a release that went on to be published.
select
    feed_days.log,
    feed_days.day,
    feed_days.row_count,
    feed_days.verdict,
    feed_days.reason,
    feed_days.logs_end_at
from feed_days
inner join releases on feed_days.release_id = releases.release_id
where releases.status = 'published'
order by feed_days.logs_end_at, feed_days.cutoff, feed_days.day
