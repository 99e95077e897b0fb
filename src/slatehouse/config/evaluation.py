"""Settings for offline evaluation."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from slatehouse.config.feedback import OffPolicy
from slatehouse.config.lists import MAX_CANDIDATES
from slatehouse.config.section import Section

Baseline = Literal["random", "popularity", "recency", "content", "als"]
Accuracy = Literal["ndcg", "recall", "precision", "map", "mrr", "hit_rate", "auc"]
Depth = Annotated[int, Field(ge=1, le=MAX_CANDIDATES)]


class Evaluation(Section):
    horizon_days: float = Field(default=1, gt=0, le=3650)
    """How far past its cutoff a release is evaluated."""
    ks: tuple[Depth, ...] = (5, 10, 20)
    """Metrics are taken over the top k items for each of these, and for `primary_k`."""
    primary_protocol: Literal["catalogue", "slate", "random"] = "catalogue"
    """The protocol of the metric that picks a sweep's winner and leads the report."""
    primary_metric: Accuracy = "ndcg"
    """That metric."""
    primary_k: Depth = 10
    """Its k. `auc` has none."""
    baselines: tuple[Baseline, ...] = ("random", "popularity", "recency", "content", "als")
    """The baselines scored beside each release."""
    user_columns: tuple[str, ...] = ()
    """User columns whose values are segments."""
    resamples: int = Field(default=1000, ge=200, le=20_000)
    """Bootstrap draws behind each interval."""
    coverage_margin: float = Field(default=0.05, ge=0, lt=1)
    """Coverage, 1 - Gini and top-1% share are alike within this relative difference."""
    max_idle_users: int = Field(default=25_000, ge=0)
    """Coverage and Gini count the lists of at most this many users with no relevant item."""
    off_policy: OffPolicy = OffPolicy()

    @model_validator(mode="after")
    def _has_primary_metric(self) -> Self:
        if self.primary_metric == "auc" and self.primary_protocol == "catalogue":
            raise ValueError(
                "auc is taken within slates, so needs primary_protocol slate or random"
            )
        return self

    @property
    def depths(self) -> list[int]:
        return sorted({*self.ks, self.primary_k})
