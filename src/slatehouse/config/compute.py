"""Settings for where the work runs and in how much memory. None of them changes a result."""

from pydantic import Field

from slatehouse.config.section import Section


class Compute(Section):
    memory_gb: float = Field(default=8, ge=1)
    """What a run aims to stay under, by spilling queries to disk and making smaller shards."""
    ray_address: str | None = None
    """A Ray cluster that makes the users' candidates and lists, such as `auto`. Unset: no Ray."""
