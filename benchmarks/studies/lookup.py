"""Single rows of results."""

import polars as pl


def row_of(rows, config, metric="ndcg", protocol="catalogue", segment="all", **more):
    """The row at k = 10, or None."""
    found = rows.filter(
        pl.col("k").fill_null(10) == 10,
        config=config,
        metric=metric,
        protocol=protocol,
        segment=segment,
        **more,
    )
    return next(found.iter_rows(named=True), None)


def value_of(results, config, metric="ndcg", protocol="catalogue", segment="all"):
    row = row_of(results.metrics, config, metric, protocol, segment)
    return row and row["value"]


def best_of(findings, study):
    return max(findings.configs[study], key=lambda name: value_of(findings.variations, name))


def setting_of(config):
    return config.rpartition("=")[2]
