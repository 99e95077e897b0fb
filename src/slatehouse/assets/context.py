"""The resource through which assets reach the project and the night being built."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime
from pathlib import Path
from typing import Self

import dagster as dg
from pydantic import Field, PrivateAttr

from slatehouse.errors import UserError
from slatehouse.lake.days import day_of, end_of, parse_instant
from slatehouse.lake.release import Release
from slatehouse.night import Night
from slatehouse.project import Project

Context = dg.AssetExecutionContext | dg.AssetCheckExecutionContext


class Slatehouse(dg.ConfigurableResource["Slatehouse"]):
    """Holds the lake's write lock for as long as a run lasts."""

    project_dir: str = Field(description="The folder with slatehouse.toml.")
    as_of: str | None = Field(
        default=None, description="An ISO instant in the partition's day. Unset: the day's end."
    )
    overrides: list[str] = Field(default=[], description="Settings, each as section.key=value.")
    may_go_live: bool = Field(
        default=True, description="False builds the release for evaluation only."
    )

    _project: Project = PrivateAttr()
    _night: Night | None = PrivateAttr(default=None)

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Self]:
        self._project = Project.load(Path(self.project_dir), self.overrides)
        with self._project.lake.writing():
            yield self

    @property
    def project(self) -> Project:
        return self._project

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
