"""The resource through which assets reach the project and the night being built."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import Self

import dagster as dg
from pydantic import Field, PrivateAttr

from slatehouse.days import day_of, end_of, parse_instant
from slatehouse.errors import GateError, UserError
from slatehouse.lake.release import Release
from slatehouse.night import Night
from slatehouse.operations.faults import may_pass
from slatehouse.project import Project

Context = dg.AssetExecutionContext | dg.AssetCheckExecutionContext
# The fields of the resource that stand for a setting.
_SETTINGS = {
    "list_size": "lists.size",
    "exploration_share": "exploration.share",
    "diversity": "selection.diversity",
    "accept_collapse": "alerts.accept_collapse",
}

log = logging.getLogger(__name__)


class Slatehouse(dg.ConfigurableResource["Slatehouse"]):
    """Holds the lake's write lock for as long as a run lasts."""

    project_dir: str = Field(description="The folder with slatehouse.toml.")
    as_of: str | None = Field(
        default=None, description="An ISO instant in the partition's day. Unset: the day's end."
    )
    list_size: int | None = Field(default=None, description="Items in each list.")
    exploration_share: float | None = Field(default=None, description="Share of random slots.")
    diversity: float | None = Field(default=None, description="Weight on variety, from 0 to 1.")
    accept_collapse: str | None = Field(
        default=None, description="A reason to publish lists that the collapse gate blocks."
    )
    overrides: list[str] = Field(default=[], description="Any settings, as section.key=value.")
    may_go_live: bool = Field(
        default=True, description="False builds the release for evaluation only."
    )

    _project: Project = PrivateAttr()
    _night: Night | None = PrivateAttr(default=None)

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        typed = [
            f"{setting}={json.dumps(value, ensure_ascii=False)}"
            for field, setting in _SETTINGS.items()
            if (value := getattr(self, field)) is not None
        ]
        self._project = Project.load(Path(self.project_dir), [*self.overrides, *typed])
        with self._project.lake.writing():
            yield self

    @property
    def project(self) -> Project:
        return self._project

    @property
    def release_id(self) -> str | None:
        """Of the night that this run builds."""
        return self._night.release.release_id if self._night else None

    @contextmanager
    def attempt(self, context: Context) -> Iterator[None]:
        """Have Dagster try the step again after a fault that may pass."""
        try:
            yield
        except GateError:
            from slatehouse.operations.takedowns import apply_takedowns

            # The live lists must last another night, so what has expired by now leaves them.
            apply_takedowns(self.project)
            raise
        except Exception as error:
            config, tries = (
                self.project.settings.schedule,
                context.op_execution_context.retry_number,
            )
            if tries >= config.retries or not may_pass(error):
                raise
            seconds = config.retry_seconds * 2**tries
            log.warning("%s Trying again in %g seconds.", error, seconds)
            raise dg.RetryRequested(config.retries, seconds) from error

    def night(self, context: Context) -> Night:
        if self._night is None:
            day = date.fromisoformat(context.op_execution_context.partition_key)
            release = Release.at(self.project.lake, self._cutoff(day))
            self._night = Night(self.project, release, context.run.run_id, self.may_go_live)
        return self._night

    def _cutoff(self, day: date) -> datetime:
        zone = self.project.settings.zone
        cutoff = parse_instant(self.as_of, zone) if self.as_of else end_of(day, zone)
        if day_of(cutoff, zone) != day:
            raise UserError(f"as_of {self.as_of} belongs to {day_of(cutoff, zone)}, not to {day}.")
        return cutoff
