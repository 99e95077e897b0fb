"""Writes a release's lists, a shard of users at a time, so that memory stays bounded."""

import logging
from collections.abc import Iterator
from functools import partial

import numpy as np
import polars as pl

from slatehouse.arrays import Ints
from slatehouse.experiments.arms import Lineup
from slatehouse.lake.release import Release
from slatehouse.lake.tables import release as tables
from slatehouse.recommend.build import Build
from slatehouse.recommend.candidates import SOURCE_NAMES, Candidates
from slatehouse.recommend.lists import blocks_of, fallback_list, in_parallel, short_lists
from slatehouse.recommend.similar import similar_items

BLOCKS_PER_SHARD = 16

log = logging.getLogger(__name__)


def shards_of(build: Build) -> dict[str, list[Ints]]:
    """Each shard's blocks of users, by the name of its file."""
    blocks = blocks_of(build.active_users)
    return {
        f"part-{number:05d}": blocks[start : start + BLOCKS_PER_SHARD]
        for number, start in enumerate(range(0, len(blocks), BLOCKS_PER_SHARD))
    }


def write_candidates(build: Build, release: Release) -> int:
    user_ids, item_ids = _id_types(build)
    lineup, written = Lineup(build), 0
    for arm, count in lineup.user_counts().items():
        log.info("  %s: %d users", arm, count)
    for name, blocks in _with_progress(shards_of(build)):
        found = in_parallel(lineup.candidates, blocks)
        rows = pl.DataFrame(
            {
                "user_id": _decoded([part.users for part in found], user_ids),
                "item_id": _decoded([part.items for part in found], item_ids),
                "sources": _decoded([part.source_bits for part in found], SOURCE_NAMES),
            }
        )
        written += release.write(tables.CANDIDATES, rows, part=name)
    removed = build.eligibility.removed
    release.write(
        tables.FILTER_COUNTS, pl.DataFrame({"filter": list(removed), "removed": removed.values()})
    )
    return written


def write_recommendations(build: Build, release: Release) -> int:
    """Reads the candidates back from their files, which are what the gates judged."""
    user_ids, item_ids = _id_types(build)
    lineup, written = Lineup(build), 0
    for name, blocks in _with_progress(shards_of(build)):
        users, items, bits = (
            column.cast(pl.Int32).to_numpy()
            for column in pl.read_parquet(
                release.folder(tables.CANDIDATES) / f"{name}.parquet",
                columns=["user_id", "item_id", "sources"],
                glob=False,
            ).select(
                pl.col("user_id").cast(user_ids).to_physical(),
                pl.col("item_id").cast(item_ids).to_physical(),
                pl.col("sources").cast(SOURCE_NAMES).to_physical(),
            )
        )
        edges = np.searchsorted(users, [block[0] for block in blocks[1:]])
        pieces = (np.split(column, edges) for column in (users, items, bits))
        candidates = [Candidates(*piece) for piece in zip(blocks, *pieces, strict=True)]
        lists = pl.concat(in_parallel(lineup.lists, candidates), how="diagonal")
        written += release.write(tables.RECOMMENDATIONS, lists, part=name)
        shortfalls = lineup.short_lists(np.concatenate(blocks), lists)
        release.write(tables.SHORT_LISTS, shortfalls, part=name)
    return written


def write_fallback(build: Build, release: Release) -> int:
    rows = fallback_list(build)
    shortfall = short_lists(build, np.array([build.anonymous]), rows)
    release.write(tables.SHORT_LISTS, shortfall, part="fallback")
    return release.write(tables.FALLBACK_RECOMMENDATIONS, rows)


def write_similar_items(build: Build, release: Release) -> int:
    wanted = build.catalogue["is_listed"].to_numpy() & (build.settings.lists.similar_items > 0)
    blocks = blocks_of(np.flatnonzero(wanted))
    rows = pl.concat(in_parallel(partial(similar_items, build), blocks))
    return release.write(tables.SIMILAR_ITEMS, rows)


def _id_types(build: Build) -> tuple[pl.Enum, pl.Enum]:
    """Types whose codes are the id maps' indices."""
    return pl.Enum(build.audience["user_id"][:-1]), pl.Enum(build.catalogue["item_id"][:-1])


def _decoded(codes: list[Ints], kind: pl.Enum) -> pl.Series:
    return kind.categories.cast(kind).gather(np.concatenate(codes))


def _with_progress(shards: dict[str, list[Ints]]) -> Iterator[tuple[str, list[Ints]]]:
    for number, shard in enumerate(shards.items(), start=1):
        if len(shards) > 1:
            log.info("  shard %d of %d", number, len(shards))
        yield shard
