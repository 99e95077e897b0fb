"""A baseline is a configuration: one source and one term of the weighted scorer, and no more."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from slatehouse.config.lists import Sources, Weights
from slatehouse.config.loading import with_overrides
from slatehouse.config.settings import Settings

if TYPE_CHECKING:
    from slatehouse.recommend.build import Build

MAIN = "main"
# Each baseline's weight has the baseline's own name.
SOURCE_OF = {
    "random": "random",
    "popularity": "popular",
    "recency": "recent",
    "content": "content",
    "als": "als",
}
NO_EXPLORATION = {
    "exploration.method": "uniform",
    "exploration.share": 0,
    "exploration.shuffle_share": 0,
}


def plain_overrides(baseline: str, size: int) -> dict[str, Any]:
    """The project's filters still apply."""
    return {
        **{
            f"sources.{name}": size * (name == SOURCE_OF[baseline]) for name in Sources.model_fields
        },
        **{f"scoring.weights.{name}": int(name == baseline) for name in Weights.model_fields},
        "scoring.scorer": "weighted",
        "profiles.kind": "mean",
        "selection.diversity": 0,
        "selection.cold_diversity": 0,
        "selection.calibration": 0,
        "selection.category_cap": None,
        "selection.collapse_duplicates": False,
        **NO_EXPLORATION,
    }


def baseline_settings(settings: Settings, baseline: str) -> Settings:
    size = min(settings.lists.size, max(settings.evaluation.depths))
    return with_overrides(settings, plain_overrides(baseline, size) | {"lists.size": size})


def baseline_builds(build: "Build") -> Iterator[tuple[str, "Build"]]:
    """Each is made from the one before once that has been used, so nothing is fitted twice."""
    settings = build.settings
    for name in dict.fromkeys(settings.evaluation.baselines):
        build = build.with_settings(baseline_settings(settings, name))
        yield name, build
