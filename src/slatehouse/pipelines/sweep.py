"""The sweep job."""

import dagster as dg
from pydantic import Field

from slatehouse.assets.context import Slatehouse
from slatehouse.days import parse_instant

SWEEP_JOB = "sweep"


class SweepConfig(dg.Config):
    study: str | None = Field(
        default=None, description="profiles, freshness, diversity, ann or popularity."
    )
    grid: list[str] = Field(default=[], description="Settings to vary, each as section.key=a,b,c.")
    as_of: list[str] = Field(default=[], description="ISO cutoffs. Unset: the newest, rolling.")
    name: str | None = Field(default=None, description="Its name in the table `sweeps`.")


@dg.op
def score_grid(config: SweepConfig, slatehouse: Slatehouse) -> dg.Output[None]:
    from slatehouse.evaluation.grids import choose_grid, rolling_cutoffs
    from slatehouse.evaluation.sweep import run_sweep

    lake, settings = slatehouse.project.lake, slatehouse.project.settings
    configs = choose_grid(settings, config.study, config.grid).configs(settings)
    cutoffs = [parse_instant(text, settings.zone) for text in config.as_of] or rolling_cutoffs(lake)
    sweep_id = run_sweep(lake, config.name or config.study or "grid", configs, cutoffs)
    return dg.Output(None, metadata={"sweep_id": sweep_id})


@dg.job(name=SWEEP_JOB, executor_def=dg.in_process_executor)
def sweep_job() -> None:
    """Score a grid of settings at rolling cutoffs, and confirm the winner on the last."""
    score_grid()
