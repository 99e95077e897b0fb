"""Settings for the gates."""

from datetime import date
from typing import Annotated, Any, Self

from pydantic import Field, StringConstraints, model_validator

from slatehouse.config.section import Section

Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class OwnExpectation(Section):
    query: Words
    """A select over the staged and ingested tables. With no `expectation`, it must find no rows."""
    expectation: Words | None = None
    """A Great Expectations type, such as `expect_column_mean_to_be_between`, to judge the rows."""
    kwargs: dict[str, Any] = Field(default_factory=dict)
    """That expectation's arguments."""

    @model_validator(mode="after")
    def _kwargs_have_a_use(self) -> Self:
        if self.kwargs and not self.expectation:
            raise ValueError("kwargs need an expectation")
        return self


class Gates(Section):
    outages: dict[date, Words] = Field(default_factory=dict)
    """Day = reason, for days on which the logs are really missing or thin. They do not block."""
    feed_days: int = Field(default=28, ge=1, le=366)
    """Days before the cutoff in which a missing or thin day of logs blocks."""
    thin_day_share: float = Field(default=0.7, ge=0, le=1)
    """A day is thin if it has less than this share of its expected rows, beyond chance."""
    known_before_showing: tuple[str, ...] = ()
    """Feature columns that look like outcomes, but are known before the item is shown."""
    own: dict[str, OwnExpectation] = Field(default_factory=dict)
    """The team's own gates, by name."""
