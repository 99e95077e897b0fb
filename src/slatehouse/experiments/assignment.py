"""Who is in which arm: a hash of the experiment's name and the unit, and nothing else."""

from datetime import datetime

import numpy as np
import polars as pl

from slatehouse.config.experiments import Experiment
from slatehouse.errors import UserError
from slatehouse.lake.cutoff import Known


def assign(
    known: Known, name: str, plan: Experiment, start: datetime, user_ids: pl.Series
) -> pl.DataFrame:
    """`user_id, unit, variant`, in the order given. The variant is null outside the traffic."""
    by_cluster = plan.unit == "cluster"
    database, people = known.database, user_ids.to_frame("user_id")
    clusters = "select user_id, cluster_id from users where $by_cluster and cluster_id is not null"
    if by_cluster and database.select(clusters, by_cluster=True).is_empty():
        raise UserError(f"Experiment {name} randomises clusters, but no user has a cluster_id.")
    at_start = known.earlier(start) if by_cluster else known
    database.register("starters", at_start.database.select(clusters, by_cluster=by_cluster))
    database.register("people", people)
    members = database.frame("experiments/members", experiment=name, by_cluster=by_cluster)

    edges = np.cumsum(list(plan.shares.values()))[:-1]
    arms = pl.Series(list(plan.shares)).gather(np.searchsorted(edges, members["luck"], "right"))
    takes_part = pl.col("slot").is_between(*plan.traffic, closed="left")
    assigned = members.select("user_id", "unit", variant=pl.when(takes_part).then(arms))
    return people.join(assigned, on="user_id", how="left", maintain_order="left")
