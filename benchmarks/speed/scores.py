"""Scores either side's lists in the same way, with none of slatehouse's evaluation code."""

from datetime import timedelta

import polars as pl

from slatehouse.simulation.truth import share_of_ideal

TRUTH_USERS = 500


def scores(files, path, cutoff):
    """Recall and nDCG on the next day's new clicks, coverage, and the share of the true ideal."""
    lists = pl.read_parquet(path, columns=["user_id", "item_id", "rank"])
    clicks, pair = pl.scan_parquet(files.folder / "clicks"), ["user_id", "item_id"]
    seen = clicks.filter(pl.col("event_at") < cutoff).select(pair).unique().collect()
    is_next_day = pl.col("event_at").is_between(cutoff, cutoff + timedelta(days=1), "left")
    relevant = clicks.filter(is_next_day).select(pair).unique().collect()
    # The peer makes lists only for users with a click.
    relevant = relevant.join(seen, on=pair, how="anti").join(seen, on="user_id", how="semi")
    lists = lists.join(seen, on="user_id", how="semi")

    place = pl.int_range(1, pl.len() + 1)
    by_user = (
        relevant.join(lists, on=pair, how="left")
        .group_by("user_id")
        .agg(
            recall=pl.col("rank").is_not_null().mean(),
            ndcg=(1 / (pl.col("rank") + 1).log(2)).sum()
            / (1 / (place + 1).log(2)).head(lists["rank"].max()).sum(),
        )
    )
    sample = seen["user_id"].unique().sort().sample(TRUTH_USERS, seed=0).implode()
    is_sampled = pl.col("user_id").is_in(sample)
    return {
        "recall": by_user["recall"].mean(),
        "ndcg": by_user["ndcg"].mean(),
        "coverage": lists["item_id"].n_unique() / files.items,
        "ideal": share_of_ideal(files.site, lists.filter(is_sampled), seen, cutoff),
    }
