"""Settings for reading logs and catalogues."""

import re
from typing import Literal

from pydantic import Field, field_validator

from slatehouse.config.section import Section

LayoutName = Literal["metarank", "kuairand", "obd", "mind", "ebnerd", "movielens"]
Meaning = Literal["engagement", "dismissal", "nothing"]


class Input(Section):
    path: str | None = Field(default=None, min_length=1)
    """A file, folder or glob, relative to the project or as `s3://bucket/key`."""
    format: LayoutName | None = None
    """A known layout, for files that are not plain tables of our columns."""
    columns: dict[str, str] = Field(default_factory=dict)
    """Our column name = the file's."""
    day_first: bool | None = None
    """Whether 01/02/2024 is in February. Needed when a file's own dates do not show it."""

    @field_validator("path")
    @classmethod
    def _holds_no_credentials(cls, path: str | None) -> str | None:
        """Settings are stored with every release."""
        if path and re.match(r"s3://[^/]*[:@]", path):
            raise ValueError(
                "write s3://bucket/key, and give the keys and the endpoint in the environment"
            )
        return path


class ImpressionsInput(Input):
    slate: Literal["instant", "session", "day"] = "instant"
    """With no `slate_id`, a slate is a user's rows on one surface in one of these."""
    session_gap_minutes: float = Field(default=30, gt=0, le=1440)
    """A longer pause than this ends a session, and so does midnight."""
    first_position: Literal[0, 1] | None = None
    """What the files call the top position. By default the first file with positions shows it."""


class EventRule(Section):
    meaning: Meaning = "engagement"
    """What an event of this type says about the item."""
    weight: float = Field(default=1, gt=0)
    """Strength of an engagement; a click is 1."""
    min_value: float | None = None
    """An event with a smaller `value` means nothing."""
    dismissal_value: float | None = None
    """An event with this `value` or less is a dismissal, and one with no `value` means nothing."""


class EventsInput(Input):
    default_type: str | None = None
    """The `event_type` of events that have none."""
    types: dict[str, EventRule] = Field(default_factory=dict)
    """What each `event_type` means, in place of the built-in rule for it."""


class CatalogueInput(Input):
    deltas: bool = False
    """Files hold only what changed, so an item that a rewritten file omits stays listed."""


class Attribution(Section):
    window_minutes: float = Field(default=30, gt=0, le=525_600)
    """How long after an impression an event still counts as its click."""
    slate_window_days: float = Field(default=30, gt=0, le=365)
    """The same for an event that names the impression's slate."""


class InputLimits(Section):
    max_rejected_share: float = Field(default=0.01, ge=0, le=1)
    """The run stops if more than this share of an input's new rows is unusable."""
    max_slate_size: int = Field(default=1000, ge=1)
    """The most impressions with one `slate_id`, or of one user at one instant."""
    max_span_days: int = Field(default=11_000, ge=1)
    """The most days from the oldest log row to the newest."""
