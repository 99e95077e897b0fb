"""Settings that name a team's own code."""

from pydantic import Field

from slatehouse.config.section import Section


class Plugins(Section):
    """Each maps a name of your choice to a function, written `module:function`."""

    sources: dict[str, str] = Field(default_factory=dict)
    """Functions that propose items."""
    filters: dict[str, str] = Field(default_factory=dict)
    """Functions that remove items."""
    features: dict[str, str] = Field(default_factory=dict)
    """Functions that give the ranker a number for each user and item."""
