"""Settings for where the work runs and in how much memory. None of them changes a result."""

from pydantic import Field

from slatehouse.config.section import Section


class Compute(Section):
    memory_gb: float = Field(default=8, ge=1)
    """What a run aims to stay under, by spilling queries to disk and making smaller shards."""
    ray_address: str | None = Field(default=None, pattern=r"^(auto|\S+:\d+)$")
    """A Ray cluster that makes the users' candidates and lists, as HOST:PORT or `auto`."""
    ray_cpus: int = Field(default=1, ge=1)
    """Cores that a shard reserves there. Give those of one node, since a shard uses them all."""

    @property
    def query_memory_gb(self) -> float:
        """A run has a few connections open at once, beside its models."""
        return self.memory_gb / 5
