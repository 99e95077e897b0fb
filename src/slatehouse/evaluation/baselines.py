"""A baseline is a configuration: one source and one term of the weighted scorer, and no more."""

from collections.abc import Iterator
from typing import Any

from slatehouse.config.lists import Exploration, Selection, Sources, Weights
from slatehouse.config.loading import with_overrides
from slatehouse.config.settings import Settings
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


def plain_overrides(baseline: str, size: int) -> dict[str, Any]:
    """The project's filters still apply."""
    return {
        "sources": dict.fromkeys(Sources.model_fields, 0) | {SOURCE_OF[baseline]: size},
        "scoring.scorer": "weighted",
        "scoring.weights": dict.fromkeys(Weights.model_fields, 0) | {baseline: 1},
        "profiles.kind": "mean",
        "selection": Selection(
            diversity=0, cold_diversity=0, collapse_duplicates=False
        ).model_dump(),
        "exploration": Exploration(share=0).model_dump(),
    }


def baseline_settings(settings: Settings, baseline: str) -> Settings:
    size = min(settings.lists.size, max(settings.evaluation.depths))
    return with_overrides(settings, plain_overrides(baseline, size) | {"lists.size": size})


def baseline_builds(build: Build) -> Iterator[tuple[str, Build]]:
    """Each is made from the one before once that has been used, so nothing is fitted twice."""
    settings = build.settings
    for name in dict.fromkeys(settings.evaluation.baselines):
        build = build.with_settings(baseline_settings(settings, name))
        yield name, build
