"""The peers' side of each race. Runs in its own environment, in the folder of the input files.

Usage: speed.py RACE LOG CUTOFF. Lists go to lists.parquet, and metrics to standard output.
"""

import sys
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

DEPTHS = (10, 100)


def read_clicks(log, cutoff):
    """Those before the cutoff, and the new ones of the day after it."""
    time, chosen = ("shown_at", [("clicked", "=", True)]) if log == "logs" else ("event_at", None)
    clicks = pd.read_parquet(log, columns=["user_id", "item_id", time], filters=chosen)
    instants = clicks.pop(time).dt.tz_localize(None).astype("datetime64[ns]")
    clicks = clicks.assign(weight=1.0, datetime=instants)
    before = clicks[instants < cutoff]
    after = clicks[(instants >= cutoff) & (instants < cutoff + pd.Timedelta(days=1))]
    after = after.drop_duplicates(["user_id", "item_id"])
    known = before[before["user_id"].isin(after["user_id"])][["user_id", "item_id"]]
    after = after.merge(known.drop_duplicates(), how="left", indicator=True)
    return before, after[after.pop("_merge") == "left_only"]


def als():
    """With as many iterations as ours, and the best of the settings tried on these files."""
    from implicit.als import AlternatingLeastSquares
    from rectools.models import ImplicitALSWrapperModel

    return ImplicitALSWrapperModel(
        AlternatingLeastSquares(64, regularization=1000, alpha=10, iterations=10, random_state=0)
    )


def print_metrics(lists, after, depths=DEPTHS):
    from rectools.metrics import MAP, MRR, NDCG, HitRate, Precision, Recall, calc_metrics

    kinds = (Precision, Recall, MAP, MRR, HitRate)
    metrics = {f"{kind.__name__}@{k}": kind(k) for kind in kinds for k in depths}
    metrics |= {f"NDCG@{k}": NDCG(k, divide_by_achievable=True) for k in depths}
    print(calc_metrics(metrics, lists, after))


def retrieval(before, after):
    """The first night saves its model, and a later one goes on from it."""
    from rectools.dataset import Dataset

    dataset, model, saved = Dataset.construct(before), als(), Path("model.pickle")
    if saved.exists():
        # Ids are numbered as they first appear, so the newcomers are the last rows.
        model = type(model).load(saved)
        for side, ids in (("user", dataset.user_id_map), ("item", dataset.item_id_map)):
            known = getattr(model.model, f"{side}_factors")
            grown = np.pad(known, ((0, ids.size - len(known)), (0, 0)), constant_values=1e-3)
            setattr(model.model, f"{side}_factors", grown)
        model.fit_partial(dataset, epochs=3)
    else:
        model.fit(dataset)
    model.save(saved)
    lists = model.recommend(dataset.user_id_map.external_ids, dataset, 100, filter_viewed=True)
    lists.to_parquet("lists.parquet")
    print_metrics(lists, after)


def two_stage(before, after):
    from catboost import CatBoostRanker
    from rectools.dataset import Dataset
    from rectools.model_selection import TimeRangeSplitter
    from rectools.models import PopularModel
    from rectools.models.ranking import (
        CandidateGenerator,
        CandidateRankingModel,
        CatBoostReranker,
        PerUserNegativeSampler,
    )

    dataset = Dataset.construct(before)
    sources = [als(), PopularModel(period=pd.Timedelta(days=2))]
    trees = CatBoostRanker(
        iterations=200,
        loss_function="QueryRMSE",
        border_count=64,
        verbose=False,
        allow_writing_files=False,
    )
    model = CandidateRankingModel(
        [CandidateGenerator(source, 100, True, True, -1, 101) for source in sources],
        TimeRangeSplitter("1D", n_splits=1),
        CatBoostReranker(trees),
        PerUserNegativeSampler(5, random_state=0),
    )
    users = dataset.user_id_map.external_ids
    lists = model.fit(dataset).recommend(users, dataset, 20, filter_viewed=True)
    lists.to_parquet("lists.parquet")
    print_metrics(lists, after, (10, 20))


def rectools_metrics(before, after):
    print_metrics(pd.read_parquet("offered.parquet"), after)


def ranx_metrics(before, after):
    from ranx import Qrels, Run, evaluate

    lists = pd.read_parquet("offered.parquet")
    lists = lists[lists["user_id"].isin(after["user_id"])]
    names = ("precision", "recall", "map", "mrr", "hit_rate", "ndcg")
    print(
        evaluate(
            Qrels.from_df(after.assign(score=1), "user_id", "item_id"),
            Run.from_df(lists.assign(score=1 / lists["rank"]), "user_id", "item_id"),
            [f"{name}@{k}" for name in names for k in DEPTHS],
            make_comparable=True,
        )
    )


RACES = {race.__name__: race for race in (retrieval, two_stage, rectools_metrics, ranx_metrics)}

if __name__ == "__main__":
    race, log, cutoff = sys.argv[1:]
    warnings.simplefilter("ignore")
    # implicit asks for one BLAS thread, and runs threads of its own.
    with threadpool_limits(1, "blas"):
        RACES[race](*read_clicks(log, pd.Timestamp(cutoff).tz_localize(None)))
