"""Settings that name a team's own code."""

from typing import Annotated

from pydantic import Field

from slatehouse.config.section import Section

Function = Annotated[str, Field(pattern=r"^\w+(\.\w+)*:\w+$")]


class Plugins(Section):
    """Functions written `module:function`, from the project's folder or an installed package."""

    sources: tuple[Function, ...] = ()
    """Each returns items to propose, best first. Together they are the source `own`."""
    filters: tuple[Function, ...] = ()
    """Each returns items to leave out. Together they are the filter `own`."""
    features: dict[str, Function] = Field(default_factory=dict)
    """By name. Each returns a `value` for items, users or pairs, which the ranker learns from."""
