-- One row is a query of a slate, with the chance that a chosen item outscores an unchosen one.
select
    answers.query_index,
    cast(sum(cast(ranked.beaten_share as decimal(18, 15))) as double) / count(*) as auc
from ranked
inner join answers
    on ranked.unit_index = answers.unit_index and ranked.item_code = answers.item_code
group by answers.query_index
