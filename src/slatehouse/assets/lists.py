"""Candidates and the lists made from them."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from slatehouse.assets.declare import ROW_COUNT, Metadata, nightly_asset
from slatehouse.errors import UserError
from slatehouse.night import Night

if TYPE_CHECKING:
    from slatehouse.recommend.shards import Runner


def _runner(night: Night) -> "Runner":
    from slatehouse.recommend.shards import in_turn

    if night.project.settings.compute.ray_address is None:
        return in_turn
    if find_spec("dagster_ray") is None:
        raise UserError("compute.ray_address needs the extra: pip install 'slatehouse[ray]'.")
    from slatehouse.assets.cluster import on_cluster

    return on_cluster


@nightly_asset("lists", ["indexes"])
def candidates(night: Night) -> Metadata:
    """What the sources propose for each user, after filters."""
    from slatehouse.recommend.shards import write_candidates

    rows = write_candidates(night.build, night.release, _runner(night))
    return {ROW_COUNT: rows, "removed_by_filter": night.build.eligibility.removed}


@nightly_asset("lists", ["candidates", "ranker_model"])
def recommendations(night: Night) -> Metadata:
    """Each user's list: scored, diversified and with a share of exploration."""
    from slatehouse.recommend.shards import write_recommendations

    return {ROW_COUNT: write_recommendations(night.build, night.release, _runner(night))}


@nightly_asset("lists", ["indexes", "ranker_model"])
def fallback_recommendations(night: Night) -> Metadata:
    """A fresh, varied list for unknown users."""
    from slatehouse.recommend.shards import write_fallback

    return {ROW_COUNT: write_fallback(night.build, night.release)}


@nightly_asset("lists", ["indexes"])
def similar_items(night: Night) -> Metadata:
    """Each item's neighbours, by content and by who engages with them."""
    from slatehouse.recommend.shards import write_similar_items

    return {ROW_COUNT: write_similar_items(night.build, night.release)}


@nightly_asset(
    "lists",
    ["recommendations", "fallback_recommendations", "similar_items"],
    follows_publishing=True,
)
def live_recommendations(night: Night) -> Metadata:
    """Publishes the release if it is whole and every gate passed, and makes it live."""
    return {"is_live": night.publish()}
