"""Settings for sweeps."""

from collections.abc import Mapping
from typing import Any

from pydantic import Field, field_validator

from slatehouse.config.section import Section, flattened


class Sweep(Section):
    grid: dict[str, list[Any]] = Field(default_factory=dict)
    """Setting = the values to try. Every combination is scored."""
    cutoffs: int = Field(default=3, ge=2, le=60)
    """Rolling cutoffs, a horizon apart. The last confirms the winner of the others."""
    max_configs: int = Field(default=100, ge=1)
    """A larger grid is refused."""

    @field_validator("grid", mode="before")
    @classmethod
    def _with_dotted_keys(cls, grid: Any) -> Any:
        """TOML reads an unquoted `lists.size` as nested tables."""
        return dict(flattened(grid)) if isinstance(grid, Mapping) else grid
