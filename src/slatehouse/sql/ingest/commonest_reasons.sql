-- One row is one of the commonest reasons for rejection, with an example.
select
    reason,
    count(*) as rejected,
    min(file) as file,
    arg_min(refused.row, (file, refused.row)) as example
from refused
group by reason
order by rejected desc, reason asc
limit 3
