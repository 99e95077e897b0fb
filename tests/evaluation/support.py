"""A small simulated project, and trec_eval as an independent judge."""

from datetime import timedelta

import pytrec_eval

from slatehouse.simulation.site import Site, SiteSpec
from slatehouse.simulation.traffic import write_project

SPEC = SiteSpec(users=300, items=250, days=5, topics=6, slates_per_user=8, random_share=0.2)
CUTOFF = SPEC.start + timedelta(days=4)
QUICK = """
[ranker]
trees = 10
min_slates = 20

[als]
factors = 8
regularization = 1.0
confidence = 5.0
"""


def write_small_project(folder):
    write_project(Site(SPEC), folder)
    with (folder / "slatehouse.toml").open("a") as settings:
        settings.write(QUICK)


def trec_eval(relevant, scores, k):
    """Each query's metrics at k. A query with no scores gets zeros, as under trec_eval's -c."""
    names = {
        "ndcg": f"ndcg_cut_{k}",
        "recall": f"recall_{k}",
        "precision": f"P_{k}",
        "map": f"map_cut_{k}",
        "hit_rate": f"success_{k}",
        "mrr": "recip_rank",
    }
    judge = pytrec_eval.RelevanceEvaluator(
        {query: dict.fromkeys(items, 1) for query, items in relevant.items()}, set(names.values())
    )
    judged = judge.evaluate({query: items for query, items in scores.items() if items})
    values = {
        ours: [judged.get(query, {}).get(theirs, 0.0) for query in relevant]
        for ours, theirs in names.items()
    }
    # trec_eval's reciprocal rank has no depth of its own.
    return values | {"mrr": [value * (value >= 1 / k) for value in values["mrr"]]}


def value(rows, metric, k=None, protocol="catalogue", segment="all", column="value", **more):
    found = rows.filter(metric=metric, protocol=protocol, segment=segment, **more)
    return (found if k is None else found.filter(k=k))[column].item()
