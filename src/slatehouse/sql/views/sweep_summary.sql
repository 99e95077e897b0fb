-- One row is a configuration of a sweep: its primary metric where the winner was chosen and where
-- it was confirmed, and there its coverage and diversity at evaluation.primary_k, its verdict
-- against main and its flags.
with scores as (
    select
        metrics.sweep_id,
        metrics.config,
        metrics.metric,
        metrics.role,
        metrics.is_primary,
        metrics.value,
        metrics.role = 'confirm'
        and metrics.protocol = sweeps.primary_protocol
        and metrics.k = cast(json_extract(sweeps.settings, '$.evaluation.primary_k') as integer)
            as is_shown
    from sweep_metrics as metrics
    inner join sweeps on metrics.sweep_id = sweeps.sweep_id
    where metrics.segment = 'all'
),

by_config as (
    select
        sweep_id,
        config,
        avg(value) filter (where is_primary and role = 'choose') as choose_value,
        max(value) filter (where is_primary and role = 'confirm') as confirm_value,
        max(value) filter (where is_shown and metric = 'coverage') as coverage,
        max(value) filter (where is_shown and metric = 'diversity') as diversity
    from scores
    group by sweep_id, config
),

against_main as (
    select
        sweep_id,
        config,
        max(verdict) filter (where is_primary and segment = 'all') as verdict,
        string_agg(distinct flag, ', ' order by flag) as flags
    from sweep_comparisons
    where role = 'confirm' and baseline = 'main'
    group by sweep_id, config
)

select
    sweeps.sweep_id,
    sweeps.name,
    by_config.config,
    coalesce(by_config.config = sweeps.winner, false) as is_winner,
    by_config.choose_value,
    by_config.confirm_value,
    by_config.coverage,
    by_config.diversity,
    against_main.verdict,
    against_main.flags
from by_config
inner join sweeps on by_config.sweep_id = sweeps.sweep_id
left join against_main
    on by_config.sweep_id = against_main.sweep_id and by_config.config = against_main.config
