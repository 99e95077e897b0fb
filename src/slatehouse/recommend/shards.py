"""Writes a release's lists, a shard of users at a time, so that memory stays bounded."""

import logging
from collections.abc import Callable, Iterator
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

BLOCKS_PER_GB = 2

log = logging.getLogger(__name__)


def shards_of(build: Build) -> dict[str, list[Ints]]:
    """Each shard's blocks of users, by the name of its file."""
    blocks = blocks_of(build.active_users)
    # The first block runs alone, and the others share the cores evenly.
    size = 1 + BLOCKS_PER_GB * int(min(build.settings.compute.memory_gb, 16))
    return {
        f"part-{number:05d}": blocks[start : start + size]
        for number, start in enumerate(range(0, len(blocks), size))
    }


class ShardWriter:
    """Each method writes one shard's files, and returns their number of rows."""

    def __init__(self, build: Build, release: Release) -> None:
        self.release, self.lineup, self.shards = release, Lineup(build), shards_of(build)
        # Types whose codes are the id maps' indices.
        self._user_ids = pl.Enum(build.audience["user_id"][:-1])
        self._item_ids = pl.Enum(build.catalogue["item_id"][:-1])

    def candidates(self, name: str) -> int:
        found = in_parallel(self.lineup.candidates, self.shards[name])
        rows = pl.DataFrame(
            {
                "user_id": _decoded([part.users for part in found], self._user_ids),
                "item_id": _decoded([part.items for part in found], self._item_ids),
                "sources": _decoded([part.source_bits for part in found], SOURCE_NAMES),
            }
        )
        return self.release.write(tables.CANDIDATES, rows, part=name)

    def recommendations(self, name: str) -> int:
        """Reads the candidates back from their file, which is what the gates judged."""
        blocks, release = self.shards[name], self.release
        users, items, bits = (
            column.cast(pl.Int32).to_numpy()
            for column in pl.read_parquet(
                release.folder(tables.CANDIDATES) / f"{name}.parquet",
                columns=["user_id", "item_id", "sources"],
                glob=False,
            ).select(
                pl.col("user_id").cast(self._user_ids).to_physical(),
                pl.col("item_id").cast(self._item_ids).to_physical(),
                pl.col("sources").cast(SOURCE_NAMES).to_physical(),
            )
        )
        edges = np.searchsorted(users, [block[0] for block in blocks[1:]])
        pieces = (np.split(column, edges) for column in (users, items, bits))
        candidates = [Candidates(*piece) for piece in zip(blocks, *pieces, strict=True)]
        lists = pl.concat(in_parallel(self.lineup.lists, candidates), how="diagonal")
        shortfalls = self.lineup.short_lists(np.concatenate(blocks), lists)
        release.write(tables.SHORT_LISTS, shortfalls, part=name)
        return release.write(tables.RECOMMENDATIONS, lists, part=name)


Step = Callable[[ShardWriter, str], int]
# Takes a step through every shard, and yields each one's rows as it is done.
Runner = Callable[[ShardWriter, Step], Iterator[int]]


def in_turn(writer: ShardWriter, step: Step) -> Iterator[int]:
    return (step(writer, name) for name in writer.shards)


def write_candidates(build: Build, release: Release, runner: Runner = in_turn) -> int:
    writer = ShardWriter(build, release)
    for arm, count in writer.lineup.user_counts().items():
        log.info("  %s: %d users", arm, count)
    removed = build.eligibility.removed
    release.write(
        tables.FILTER_COUNTS, pl.DataFrame({"filter": list(removed), "removed": removed.values()})
    )
    return _run(runner, writer, ShardWriter.candidates)


def write_recommendations(build: Build, release: Release, runner: Runner = in_turn) -> int:
    return _run(runner, ShardWriter(build, release), ShardWriter.recommendations)


def write_fallback(build: Build, release: Release) -> int:
    rows = fallback_list(build)
    shortfall = short_lists(build, np.array([build.anonymous]), rows)
    release.write(tables.SHORT_LISTS, shortfall, part="fallback")
    return release.write(tables.FALLBACK_RECOMMENDATIONS, rows)


def write_similar_items(build: Build, release: Release) -> int:
    if build.settings.lists.similar_items == 0:
        columns = [column.name for column in tables.SIMILAR_ITEMS.own_columns]
        return release.write(tables.SIMILAR_ITEMS, pl.DataFrame(schema=columns))
    blocks = blocks_of(np.flatnonzero(build.catalogue["is_listed"].to_numpy()))
    rows = pl.concat(in_parallel(partial(similar_items, build), blocks))
    return release.write(tables.SIMILAR_ITEMS, rows)


def _decoded(codes: list[Ints], kind: pl.Enum) -> pl.Series:
    return kind.categories.cast(kind).gather(np.concatenate(codes))


def _run(runner: Runner, writer: ShardWriter, step: Step) -> int:
    written = 0
    for number, rows in enumerate(runner(writer, step), start=1):
        written += rows
        if len(writer.shards) > 1:
            log.info("  shard %d of %d", number, len(writer.shards))
    return written
