"""Each method's worst error over the positions, against a known examination curve."""

from dataclasses import replace

import numpy as np
import polars as pl

from benchmarks.feedback.support import known_logs
from slatehouse.cli.output import print_table
from slatehouse.feedback.position_bias import METHODS, measure_position_bias
from slatehouse.simulation.site import Site, SiteSpec

SEEDS = 5
# 50,000 slates.
SPEC = SiteSpec(users=5000, days=5, slates_per_user=10, random_share=0)
LOGS = {
    "randomised": replace(SPEC, random_share=1),
    "not personalised": replace(SPEC, personalisation=0),
    "personalised": SPEC,
    "strongly personalised": replace(SPEC, personalisation=2),
}


def errors(spec):
    site = Site(spec)
    with known_logs(site) as known:
        rows = measure_position_bias(known, known.first_at).rows.filter(pl.col("position") > 1)
    truth = pl.lit(spec.examination_decay) ** (pl.col("position") - 1)
    return rows.group_by("method").agg(
        worst=(pl.col("examination") - truth).abs().max(),
        covered=truth.is_between("ci_low", "ci_high").mean(),
    )


def main():
    lines = []
    for name, spec in LOGS.items():
        found = pl.concat(errors(replace(spec, seed=seed)) for seed in range(SEEDS))
        for method in METHODS:
            if len(rows := found.filter(method=method)):
                worst = np.sort(rows["worst"].to_numpy()).round(3)
                lines.append([name, method, *worst, f"{rows['covered'].mean():.0%}"])
    print_table(["logs", "method", "worst error", *[""] * (SEEDS - 1), "intervals cover"], lines)
