"""Runs the shards of users as tasks on a Ray cluster that shares the project's folder."""

import logging
from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import dagster as dg
import ray
from dagster_ray import LocalRay

from slatehouse.config.settings import Settings
from slatehouse.errors import SlatehouseError
from slatehouse.lake.release import Release
from slatehouse.lake.store import Lake
from slatehouse.recommend.build import Build
from slatehouse.recommend.shards import ShardWriter, Step


class RunningCluster(LocalRay):
    """A cluster that someone else starts and stops."""

    address: str

    @property
    def ray_address(self) -> str:  # type: ignore[override]
        return self.address


def on_cluster(writer: ShardWriter, step: Step) -> Iterator[int]:
    """A shard's file is replaced whole, so Ray may run it again when its worker dies."""
    release, config = writer.release, writer.release.lake.settings.compute
    assert config.ray_address
    cluster = RunningCluster(
        address=config.ray_address, ray_init_options={"logging_level": logging.WARNING}
    )
    settings = release.lake.settings.model_dump_json()
    task = ray.remote(num_cpus=config.ray_cpus)(_take_step)
    place = _Place(
        release.lake.root, settings, release.release_id, release.cutoff, release.parent_id
    )
    try:
        with cluster.yield_for_execution(dg.build_init_resource_context()):
            for result in [task.remote(place, step, name) for name in writer.shards]:
                yield ray.get(result)
    except (ConnectionError, ray.exceptions.RayError) as error:
        raise SlatehouseError(f"The Ray cluster failed: {error}") from error


class _Place(NamedTuple):
    lake_root: Path
    settings: str
    release_id: str
    cutoff: datetime
    parent_id: str | None


def _take_step(place: _Place, step: Step, name: str) -> int:
    return step(_writer_at(place), name)


@lru_cache(maxsize=1)
def _writer_at(place: _Place) -> ShardWriter:
    """A worker loads the saved models, and counts what they lack, once for all its shards."""
    lake = Lake(place.lake_root, Settings.model_validate_json(place.settings))
    release = Release(lake, place.release_id, place.cutoff, place.parent_id, is_published=False)
    if not release.models.exists():
        raise SlatehouseError(f"This worker cannot see {release.models}. Share the folder with it.")
    return ShardWriter(Build.of(release), release)
