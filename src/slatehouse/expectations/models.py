"""The gates on saved models and indexes. Model libraries are imported only when a rule runs."""

from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from slatehouse.arrays import Floats
from slatehouse.expectations.evidence import ReleaseEvidence
from slatehouse.expectations.rule import SAMPLE_ROWS, Offenders, ReleaseRule, Row, Rule, Suite

if TYPE_CHECKING:
    from slatehouse.models.index import VectorIndex

_ID_MAPS = ("catalogue", "audience")
_INDEXES = ("als_index", "bpr_index", "content_index", "taste_index")
# The arrays that have a row for each entry of an id map.
_ID_MAP_OF = {
    **dict.fromkeys(("users", "user_bias"), "audience"),
    **dict.fromkeys(("items", "vectors", "item_bias", "item_uncertainty"), "catalogue"),
}


def _ids(evidence: ReleaseEvidence, id_map: str) -> pl.Series:
    return evidence.part(id_map, pl.DataFrame)["user_id" if id_map == "audience" else "item_id"]


def _numbers_rule(name: str, *optional: str) -> ReleaseRule:
    def find(evidence: ReleaseEvidence) -> Offenders:
        models = evidence.release.models
        if not (models / name).exists():
            return Offenders.of([{"model": name, "problem": "it was not saved"}])
        paths = sorted(path for part in (name, *optional) for path in (models / part).glob("*.npy"))
        return Offenders.together(_unsound_rows(evidence, path) for path in paths)

    return Rule(
        "numbers_are_finite",
        "No vector or weight is NaN or infinite, and there is a vector for each id in the id map.",
        find,
        "Look for extreme event weights, item embeddings or model settings.",
    )


def _unsound_rows(evidence: ReleaseEvidence, path: Path) -> Offenders:
    values, where = np.load(path, mmap_mode="r"), {"array": f"{path.parent.name}.{path.stem}"}
    ids = _ids(evidence, _ID_MAP_OF[path.stem]) if path.stem in _ID_MAP_OF else None
    if ids is not None and len(ids) != len(values):
        return Offenders.of([where | {"problem": f"{len(values)} rows for {len(ids)} ids"}])
    rows = np.flatnonzero(~np.isfinite(values).all(axis=tuple(range(1, values.ndim))))
    sample = [
        where | {"row": row, "id": None if ids is None else ids[row]}
        for row in rows[:SAMPLE_ROWS].tolist()
    ]
    return Offenders(len(rows), sample)


def _late_starts(evidence: ReleaseEvidence) -> Offenders:
    from slatehouse.models.als import AlsModel

    release, als = evidence.release, evidence.part("als", AlsModel)
    earlier = {r.release_id for r in evidence.lake.published() if r.cutoff < release.cutoff}
    parents = {release.parent_id, als.started_from} - earlier
    rows: list[Row] = [{"started_from": parent} for parent in sorted(filter(None, parents))]
    if datetime.fromisoformat(als.fitted_before) > release.cutoff:
        rows.append({"fitted_before": als.fitted_before})
    return Offenders.of(rows)


def _vectors_without_history(evidence: ReleaseEvidence) -> Offenders:
    from slatehouse.models.als import AlsModel

    fitted = np.flatnonzero(evidence.part("als", AlsModel).users.any(axis=1))
    evidence.database.register("fitted_users", _ids(evidence, "audience").gather(fitted).to_frame())
    return evidence.audit("features/users_without_history")


def _indexes(evidence: ReleaseEvidence) -> Iterator[tuple[str, "VectorIndex", Floats]]:
    """Each index that the settings use, with the item vectors that it should hold."""
    from slatehouse.models.index import VectorIndex
    from slatehouse.recommend.build import Build

    saved = Build.of(evidence.release)
    vectors: dict[str, Callable[[], Floats]] = {
        "als_index": lambda: saved.als_items,
        "bpr_index": lambda: saved.bpr.items,
        "content_index": lambda: saved.content.vectors,
        "taste_index": lambda: saved.taste_vectors,
    }
    for name in saved.index_names:
        yield name, evidence.part(name, VectorIndex), vectors[name]()


def _misplaced_vectors(evidence: ReleaseEvidence) -> Offenders:
    ids, found = _ids(evidence, "catalogue"), []
    for name, index, vectors in _indexes(evidence):
        stored, items = index.stored_vectors(), index.item_indices
        is_mapped = (items >= 0) & (items < len(ids) - 1)
        if len(stored) != len(items) or len(np.unique(items[is_mapped])) != len(items):
            problem = f"{len(stored)} vectors for {len(np.unique(items[is_mapped]))} known items"
            found.append(Offenders.of([{"index": name, "problem": problem}]))
            continue
        places = np.flatnonzero(~np.isclose(stored, vectors[items], atol=1e-6).all(axis=1))
        sample = [
            {"index": name, "place": place, "item_id": ids[int(items[place])]}
            for place in places[:SAMPLE_ROWS].tolist()
        ]
        found.append(Offenders(len(places), sample))
    return Offenders.together(found)


def _stray_neighbours(evidence: ReleaseEvidence) -> Offenders:
    from slatehouse.models.index import Neighbours, VectorIndex

    if not (evidence.release.models / "content_neighbours").exists():
        return Offenders.of([])
    ids, found = _ids(evidence, "catalogue"), evidence.part("content_neighbours", Neighbours).items
    if len(found) != len(ids):
        return Offenders.of([{"problem": f"{len(found)} rows of neighbours for {len(ids)} ids"}])
    indexed = evidence.part("content_index", VectorIndex).item_indices
    rows = np.flatnonzero(~np.isin(found, np.append(indexed, -1)).all(axis=1))
    return Offenders(len(rows), [{"item_id": ids[row]} for row in rows[:SAMPLE_ROWS].tolist()])


def _low_recalls(evidence: ReleaseEvidence) -> Offenders:
    floor = evidence.settings.index.recall_floor
    return Offenders.of(
        [
            {"index": name, "recall": index.recall, "probes": index.probes}
            for name, index, _ in _indexes(evidence)
            if not index.recall >= floor
        ]
    )


ALS_SUITE = Suite(
    "als_model",
    (
        _numbers_rule("als", "bpr"),
        Rule(
            "warm_start_is_earlier",
            "ALS starts only from a published release with an earlier cutoff.",
            _late_starts,
        ),
        Rule(
            "vectors_have_a_history",
            "Only users who engaged with something before the cutoff have an ALS vector.",
            _vectors_without_history,
        ),
    ),
    parts=("als", "bpr", *_ID_MAPS),
)
CONTENT_SUITE = Suite(
    "content_embeddings", (_numbers_rule("content"),), parts=("content", *_ID_MAPS)
)
TASTE_SUITE = Suite("taste_model", (_numbers_rule("taste"),), parts=("taste", *_ID_MAPS))
RANKER_SUITE = Suite("ranker_model", (_numbers_rule("ranker"),), parts=("ranker",))
INDEXES_SUITE = Suite(
    "indexes",
    (
        Rule(
            "index_matches_id_map",
            "Each place in an index holds the vector of the item that its id map names.",
            _misplaced_vectors,
        ),
        Rule(
            "neighbours_are_indexed",
            "Each item has a row of neighbours, and those are all in the content index.",
            _stray_neighbours,
        ),
        Rule(
            "recall_reaches_floor",
            "Each index finds at least index.recall_floor of what exact search finds.",
            _low_recalls,
            "Unset or raise index.probes, or set index.kind to exact.",
        ),
    ),
    parts=(*_INDEXES, "als", "bpr", "content", "content_neighbours", "taste", "catalogue"),
)
