-- One row is a MIND article.
select
    news_id as item_id,
    title,
    abstract as text,
    category,
    subcategory
from original
