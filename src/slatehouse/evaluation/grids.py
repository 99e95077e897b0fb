"""What a sweep tries: a ready-made study or a grid of the user's, and at which cutoffs."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from itertools import product
from typing import Any

from slatehouse.config.loading import parse_overrides, with_overrides
from slatehouse.config.settings import RELEASE_SETTINGS, Settings
from slatehouse.days import end_of
from slatehouse.errors import UserError
from slatehouse.evaluation.baselines import plain_overrides
from slatehouse.lake.release import known_for_release
from slatehouse.lake.store import Lake

# The others act before a sweep begins, as the logs are ingested, or only on publishing.
SWEPT_SECTIONS = RELEASE_SETTINGS - {"timezone", "attribution", "gates"}

Overrides = dict[str, Any]


@dataclass(frozen=True)
class Grid:
    values: Mapping[str, Sequence[Any]]
    fixed: Overrides = field(default_factory=dict)

    def configs(self, settings: Settings) -> dict[str, Overrides]:
        """Each combination by name. Early stages vary slowest, so that they are fitted least."""
        for key, values in self.values.items():
            if not values:
                raise UserError(f"The grid has no values for {key}.")
        if (count := math.prod(map(len, self.values.values()))) > settings.sweep.max_configs:
            raise UserError(
                f"The grid has {count} combinations; sweep.max_configs is "
                f"{settings.sweep.max_configs}."
            )
        stages = {name: place for place, name in enumerate(Settings.model_fields)}
        keys = sorted(self.values, key=lambda key: stages.get(key.partition(".")[0], -1))
        configs = {}
        for values in product(*(self.values[key] for key in keys)):
            chosen = dict(zip(keys, values, strict=True))
            with_overrides(settings, self.fixed | chosen)
            name = " ".join(f"{key}={_as_text(value)}" for key, value in chosen.items())
            configs[name] = self.fixed | chosen
        if unswept := [key for key in keys if key.partition(".")[0] not in SWEPT_SECTIONS]:
            raise UserError(
                f"A sweep cannot vary {unswept[0]}. It varies {', '.join(sorted(SWEPT_SECTIONS))}."
            )
        return configs


def studies(settings: Settings) -> dict[str, Grid]:
    return {
        "profiles": Grid(
            {"profiles.kind": ["mean", "moving_average", "multi_interest"]},
            plain_overrides("content", settings.lists.size),
        ),
        # The ranker learns the effect of age for itself, so tau matters to the weighted scorer.
        "freshness": Grid(
            {"scoring.freshness_tau_days": [0.25, 1, 3, 7, 30, 120]},
            {"scoring.scorer": "weighted", "scoring.weights.freshness": 1},
        ),
        "diversity": Grid({"selection.diversity": [0, 0.05, 0.1, 0.2, 0.5]}),
        "ann": Grid({"index.probes": [1, 2, 4, 8, 16, 32]}, {"index.kind": "ivf"}),
        "popularity": Grid({"scoring.weights.popularity": [0, 1, 3, 10, 30, 100]}),
    }


def choose_grid(settings: Settings, study: str | None, axes: Sequence[str]) -> Grid:
    """`axes` are written `section.key=a,b,c`. They add to a study, and replace `sweep.grid`."""
    given = dict(map(_parse_axis, axes))
    if study is None:
        if not (values := given or settings.sweep.grid):
            raise UserError(
                f"Name a study ({', '.join(studies(settings))}), or give a grid, as in "
                "--grid selection.diversity=0,0.2,0.5."
            )
        return Grid(values)
    if (grid := studies(settings).get(study)) is None:
        raise UserError(f"There is no study {study!r}. Try {', '.join(studies(settings))}.")
    return Grid({**grid.values, **given}, grid.fixed)


def rolling_cutoffs(lake: Lake) -> list[datetime]:
    """A horizon apart, the last a horizon before the logs end. All leave half the log to train on.

    Where the log is too brief for that, they divide its second half.
    """
    settings, known = lake.settings, known_for_release(lake, datetime.now(UTC))
    count, zone = settings.sweep.cutoffs, settings.zone
    end = end_of(known.newest_at.astimezone(zone).date(), zone).astimezone(zone)
    step = timedelta(days=settings.evaluation.horizon_days)
    half = (known.newest_at - known.first_at) / 2
    if not known.first_at + half <= end - count * step <= end - step < known.newest_at:
        end, step = known.newest_at, half / count
    return [(end - back * step).astimezone(UTC) for back in range(count, 0, -1)]


def _parse_axis(axis: str) -> tuple[str, list[Any]]:
    key, equals, text = axis.partition("=")
    if not equals:
        raise UserError(f"--grid takes section.key=a,b,c, not {axis!r}.")
    whole = parse_overrides([f"values={text}"])["values"]
    if isinstance(whole, list):
        return key.strip(), whole
    cells = filter(None, map(str.strip, text.strip("[] ").split(",")))
    return key.strip(), [parse_overrides([f"value={cell}"])["value"] for cell in cells]


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value)
