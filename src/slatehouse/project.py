"""A project: a folder with `slatehouse.toml` and `data_lake/`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from slatehouse.config.loading import SETTINGS_FILE, load_settings
from slatehouse.config.settings import Settings
from slatehouse.config.variants import check_experiments
from slatehouse.lake.store import Lake


@dataclass(frozen=True)
class Project:
    root: Path
    settings: Settings

    @classmethod
    def load(cls, root: Path, overrides: Sequence[str] = ()) -> "Project":
        """Open the project in `root`. Overrides are written `section.key=value`."""
        settings = load_settings(root / SETTINGS_FILE, overrides)
        check_experiments(settings)
        return cls(root.resolve(), settings)

    @property
    def dagster_home(self) -> Path:
        return self.root / ".dagster"

    @cached_property
    def lake(self) -> Lake:
        return Lake(self.root / "data_lake", self.settings)
