"""The metrics, and which way is better for each."""

from dataclasses import dataclass
from typing import NamedTuple

from slatehouse.config.evaluation import Evaluation


@dataclass(frozen=True)
class Metric:
    label: str
    higher_is_better: bool = True
    is_share: bool = True
    """It lies between 0 and 1."""


METRICS = {
    "ndcg": Metric("nDCG"),
    "recall": Metric("Recall"),
    "precision": Metric("Precision"),
    "map": Metric("MAP"),
    "mrr": Metric("MRR"),
    "hit_rate": Metric("Hit rate"),
    "auc": Metric("AUC"),
    "coverage": Metric("Coverage"),
    "gini": Metric("Gini", higher_is_better=False),
    "top_1pct_share": Metric("Top-1% share", higher_is_better=False),
    "novelty": Metric("Novelty", is_share=False),
    "serendipity": Metric("Serendipity"),
    "diversity": Metric("Diversity", is_share=False),
    "calibration_error": Metric("Calibration error", higher_is_better=False),
    "age_days": Metric("Age in days", higher_is_better=False, is_share=False),
}
CONCENTRATION = ("coverage", "gini", "top_1pct_share")


class Measure(NamedTuple):
    metric: str
    k: int | None

    @property
    def label(self) -> str:
        return METRICS[self.metric].label + (f"@{self.k}" if self.k else "")


def primary_measure(config: Evaluation) -> Measure:
    metric = config.primary_metric
    return Measure(metric, None if metric == "auc" else config.primary_k)
