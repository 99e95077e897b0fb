"""Settings for reading logs and catalogues."""

from pydantic import Field

from slatehouse.config.section import Section


class Input(Section):
    path: str | None = None
    """A file, folder or glob, relative to the project."""
    columns: dict[str, str] = Field(default_factory=dict)
    """Our column name = the file's."""


class Attribution(Section):
    window_minutes: float = Field(default=30, gt=0)
    """How long after an impression an event still counts as its click."""
