"""Vectors, their indexes and the ranker."""

from slatehouse.assets.declare import ROW_COUNT, Metadata, nightly_asset
from slatehouse.night import Night


@nightly_asset("models", ["retrieval_pool"])
def als_model(night: Night) -> Metadata:
    """Implicit ALS, warm-started from the parent release or tuned afresh. BPR too, if used."""
    build = night.build
    build.save("als")
    if build.settings.sources.bpr:
        build.save("bpr")
    return {**build.als.chosen, "warm_started_from": build.als.started_from or "nothing"}


@nightly_asset("models", ["id_maps"])
def content_embeddings(night: Night) -> Metadata:
    """A vector for each item, from its text or the team's own embedding."""
    night.build.save("content")
    content = night.build.content
    return {"method": content.method, "items_with_content": int(content.vectors.any(axis=1).sum())}


# After the ranker, so that the earlier models behind its features have left memory.
@nightly_asset("models", ["content_embeddings", "retrieval_pool"], goes_last=True)
def taste_model(night: Night) -> Metadata:
    """A factorisation with user, item, position and age effects, fitted on shown cells only."""
    night.build.save("taste")
    return {"impressions": len(night.build.exposures.items)}


@nightly_asset("models", ["als_model", "content_embeddings", "taste_model"])
def indexes(night: Night) -> Metadata:
    """FAISS indexes over the eligible items, with recall measured against exact search."""
    settings, measured = night.build.settings, dict[str, float]()
    for name in night.build.index_names:
        night.build.save(name)
        index = getattr(night.build, name)
        measured |= {f"{name}_recall": index.recall, f"{name}_probes": index.probes}
    if settings.selection.collapse_duplicates or settings.lists.similar_items:
        night.build.save("content_neighbours")
    return measured


@nightly_asset("models", ["ranker_pool", "als_model", "content_embeddings"])
def ranker_features(night: Night) -> Metadata:
    """The pool's features, from models and counts fitted before each slate."""
    night.build.save("ranker_features")
    return {ROW_COUNT: len(night.build.ranker_features)}


@nightly_asset("models", ["ranker_features"])
def ranker_model(night: Night) -> Metadata:
    """A linear model and CatBoost trees, trained to pick the chosen item from its slate."""
    night.build.save("ranker")
    return {"slates": night.build.ranker.slate_count}
