-- One row is a MovieLens film. Its first genre is its category.
select
    movieid as item_id,
    title,
    replace(nullif(genres, '(no genres listed)'), '|', ', ') as text,
    split_part(nullif(genres, '(no genres listed)'), '|', 1) as category
from original
