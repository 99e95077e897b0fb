-- One row is a KuaiRand video. Upload days are Beijing's.
select
    * exclude (video_id, upload_dt, tag),  -- noqa: AM04
    video_id as item_id,
    upload_dt || ' 00:00:00+08' as published_at,
    split_part(tag, ',', 1) as category,
    tag as tags
from original
