-- One row is a slot of a user's list, or with a null user, of the fallback list.
select * from recommendations  -- noqa: AM04
union all by name
select * from fallback_recommendations  -- noqa: AM04
