-- The one row changes whenever what may be served of a release does.
select
    coalesce(sum(len(ranks)), 0) as withheld_slots,
    sum(hash(is_similar, owner_id, ranks)) as withheld_hash,
    (select count(*) from released_lists) as released_slots
from withheld_ranks
