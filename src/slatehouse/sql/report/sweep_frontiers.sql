-- One row is a configuration of the newest finished sweep of each name, with its place in the grid.
with newest as (
    select
        sweep_id,
        name,
        primary_protocol,
        primary_metric,
        primary_k,
        winner,
        verdict,
        json_keys(configs) as config_names
    from sweeps
    where winner is not null
    qualify row_number() over (partition by name order by started_at desc) = 1
)

select
    newest.name,
    newest.primary_protocol as protocol,
    newest.primary_metric as metric,
    newest.primary_k as k,
    newest.winner,
    newest.verdict as winner_verdict,
    scores.config,
    scores.choose_value,
    scores.confirm_value,
    scores.coverage,
    scores.diversity,
    scores.verdict,
    scores.flags,
    list_position(newest.config_names, scores.config) as place
from newest
inner join sweep_summary as scores on newest.sweep_id = scores.sweep_id
where scores.config = 'main' or list_contains(newest.config_names, scores.config)
order by newest.name asc, place asc nulls first
