"""Writes a release's evaluation tables."""

import polars as pl

from slatehouse.arrays import Floats
from slatehouse.evaluation.ann import search_efforts
from slatehouse.evaluation.baselines import MAIN, baseline_builds
from slatehouse.evaluation.funnel import funnel
from slatehouse.evaluation.period import Period
from slatehouse.evaluation.scorecard import Scorecard
from slatehouse.feedback.configurations import Estimates
from slatehouse.lake.release import Release
from slatehouse.lake.tables import evaluation as tables
from slatehouse.lake.tables.feedback import OPE_ESTIMATES
from slatehouse.lake.tables.release import CANDIDATES, FALLBACK_RECOMMENDATIONS, RECOMMENDATIONS
from slatehouse.recommend.build import Build


def add_published_lists(card: Scorecard, release: Release) -> None:
    for table in (RECOMMENDATIONS, FALLBACK_RECOMMENDATIONS, CANDIDATES):
        card.database.mount(table, release.files(table))
    card.database.create_view("evaluation/published_lists")
    card.add_lists(MAIN, "published_lists")


def write_evaluation(release: Release, build: Build, period: Period) -> None:
    card, database = Scorecard(build, period), period.database

    def write_scores(config: str, scores: Floats) -> None:
        rows = period.impressions.with_columns(config=pl.lit(config), score=scores)
        release.write(tables.SLATE_SCORES, rows, database, part=config)

    add_published_lists(card, release)
    write_scores(MAIN, card.add_scorer(MAIN, build))
    estimates = Estimates(build, period)
    estimates.add(MAIN, build)
    for name, baseline in baseline_builds(build):
        write_scores(name, card.add_build(name, baseline))
        estimates.add(name, baseline)
    baselines = dict.fromkeys(card.config.baselines)
    for path in release.files(tables.SLATE_SCORES):
        if path.stem not in (MAIN, *baselines):
            path.unlink()

    results = card.results([(MAIN, name) for name in baselines])
    catalogue = card.protocols.get("catalogue")
    summary = {
        "ends_at": period.end,
        "newest_at": period.newest_at,
        "impression_count": len(period.impressions),
        "user_count": len(catalogue.units) if catalogue else 0,
        "settings": card.config.model_dump_json(),
    }
    for table, rows in (
        (tables.EVAL_METRICS, results.metrics if results else None),
        (tables.EVAL_COMPARISONS, results.comparisons if results else None),
        (tables.EVAL_FUNNEL, funnel(card, catalogue) if catalogue else None),
        (tables.EVAL_ANN, search_efforts(card, catalogue) if catalogue else None),
        (OPE_ESTIMATES, estimates.rows),
        (tables.EVAL_PERIODS, pl.DataFrame([summary])),
    ):
        if rows is None:
            release.clear(table)
        else:
            release.write(table, rows, database)
