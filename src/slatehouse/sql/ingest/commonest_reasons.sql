-- One row is one of the commonest reasons for rejection, with an example.
select
    reason,
    count(*) as rejected,
    min(file) as file,
    arg_min("row", (file, "row")) as example  -- noqa: RF06
from refused
group by reason
order by rejected desc, reason asc
limit 3
