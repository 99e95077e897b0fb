"""The id maps and the two training pools."""

from slatehouse.assets.declare import ROW_COUNT, Metadata, nightly_asset
from slatehouse.lake.tables.release import RANKER_POOL, RETRIEVAL_POOL
from slatehouse.night import Night


@nightly_asset("pools", ["impressions", "events", "items", "users"])
def id_maps(night: Night) -> Metadata:
    """Applies the cutoff, and numbers the users and items known before it."""
    night.start_afresh()
    night.build.save("catalogue")
    night.build.save("audience")
    return {"items": len(night.build.catalogue) - 1, "active_users": len(night.build.active_users)}


@nightly_asset("pools", ["id_maps"])
def retrieval_pool(night: Night) -> Metadata:
    """What each user engaged with, weighted by event type and recency."""
    return {ROW_COUNT: night.release.write(RETRIEVAL_POOL, night.build.retrieval_pool)}


@nightly_asset("pools", ["id_maps"])
def ranker_pool(night: Night) -> Metadata:
    """Chosen items, against those shown in the same slate and not chosen."""
    pool = night.build.ranker_pool
    return {ROW_COUNT: night.release.write(RANKER_POOL, pool), "clicks": pool["label"].sum()}
