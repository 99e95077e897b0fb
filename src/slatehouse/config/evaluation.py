"""Settings for offline evaluation."""

from pydantic import Field

from slatehouse.config.section import Section


class Evaluation(Section):
    horizon_days: float = Field(default=1, gt=0, le=3650)
    """How far past its cutoff a release is evaluated."""
