-- One row is an EB-NeRD article, without the totals, which come from the future.
select
    article_id as item_id,
    title,
    category_str as category,
    published_time as published_at,
    concat_ws(' ', subtitle, body) as text
from original
