"""Top-10 lists from RecTools' models, each under a grid of settings. Runs in its own environment.

Usage: quality.py CLICKS ITEMS USERS OUTPUT, all Parquet.
"""

import sys
import warnings
from itertools import product

import pandas as pd
from catboost import CatBoostRanker
from implicit.als import AlternatingLeastSquares
from rectools.dataset import Dataset
from rectools.model_selection import TimeRangeSplitter
from rectools.models import EASEModel, ImplicitALSWrapperModel, PopularModel
from rectools.models.ranking import (
    CandidateFeatureCollector,
    CandidateGenerator,
    CandidateRankingModel,
    CatBoostReranker,
    PerUserNegativeSampler,
)
from threadpoolctl import threadpool_limits

SLOTS = 10


class ItemFeatures(CandidateFeatureCollector):
    """Gives the second stage each item's age and click count, which its users would add."""

    def __init__(self, items):
        self.published_at = items.set_index("item_id")["published_at"].dt.tz_localize(None)

    def _get_item_features(self, items, dataset, fold_info):
        clicks = dataset.get_raw_interactions()
        age = clicks["datetime"].max() - self.published_at.reindex(items)
        counts = clicks["item_id"].value_counts().reindex(items, fill_value=0)
        return pd.DataFrame(
            {
                "item_id": items,
                "age": age.dt.total_seconds().to_numpy(),
                "clicks": counts.to_numpy(),
            }
        )


def als(factors, regularization, alpha):
    return ImplicitALSWrapperModel(
        AlternatingLeastSquares(factors, regularization, alpha, iterations=15, random_state=0)
    )


def two_stage(items, als_settings):
    sources = [als(*als_settings), EASEModel(200), PopularModel(period=pd.Timedelta(days=2))]
    return CandidateRankingModel(
        [CandidateGenerator(model, 60, True, True, -1, 61) for model in sources],
        TimeRangeSplitter("2D", n_splits=1),
        CatBoostReranker(
            CatBoostRanker(
                iterations=200, loss_function="QueryRMSE", verbose=False, allow_writing_files=False
            )
        ),
        PerUserNegativeSampler(20, random_state=0),
        ItemFeatures(items),
    )


def models(items):
    for days in (1, 3, 1000):
        yield "popular", f"{days} days", PopularModel(period=pd.Timedelta(days=days))
    for settings in product((8, 16, 32, 64), (10, 50, 200), (3, 10, 30)):
        yield "als", str(settings), als(*settings)
    for regularization in (20, 100, 500, 2000):
        yield "ease", str(regularization), EASEModel(regularization)
    for settings in ((16, 50, 10), (32, 200, 30)):
        yield "two_stage", str(settings), two_stage(items, settings)


def main(clicks_file, items_file, users_file, output_file):
    clicks = pd.read_parquet(clicks_file)
    clicks = clicks.assign(weight=1.0, datetime=clicks.pop("shown_at").dt.tz_localize(None))
    dataset = Dataset.construct(clicks.astype({"datetime": "datetime64[ns]"}))
    users = pd.read_parquet(users_file)["user_id"]
    is_warm = users.isin(clicks["user_id"])
    popular = PopularModel(period=pd.Timedelta(days=3)).fit(dataset)
    cold_lists = popular.recommend(users[~is_warm], dataset, SLOTS, filter_viewed=True)
    lists = []
    for name, settings, model in models(pd.read_parquet(items_file)):
        warm_lists = model.fit(dataset).recommend(
            users[is_warm], dataset, SLOTS, filter_viewed=True
        )
        both = pd.concat([warm_lists, cold_lists])[["user_id", "rank", "item_id"]]
        lists.append(both.assign(model=name, settings=settings))
    pd.concat(lists).to_parquet(output_file)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with threadpool_limits(1, "blas"):
        main(*sys.argv[1:])
