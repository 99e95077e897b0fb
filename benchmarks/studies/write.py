"""Fills in REPORT.md. Whatever it says of the results is computed from them."""

import os
import platform
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from benchmarks.studies import lookup
from benchmarks.studies.figures import COLD_SEGMENTS, draw_figures
from benchmarks.studies.logs import SIMULATED
from benchmarks.studies.predictions import judge_predictions
from slatehouse.config.evaluation import Evaluation
from slatehouse.evaluation import summary
from slatehouse.evaluation.metrics import METRICS, Measure
from slatehouse.report.charts import svg

CHART_FOLDER = "docs/charts"


def write_report(findings, root):
    (root / CHART_FOLDER).mkdir(parents=True, exist_ok=True)
    for name, chart in draw_figures(findings).items():
        (root / CHART_FOLDER / f"{name}.svg").write_text(svg(chart) + "\n", encoding="utf-8")
    templates = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    text = templates.get_template("report.md.jinja").render(
        findings=findings,
        simulated=findings[SIMULATED],
        baselines=Evaluation().baselines,
        measures=[("catalogue", Measure(name, 10)) for name in METRICS if name != "auc"]
        + [
            (p, m) for p in ("slate", "random") for m in (Measure("auc", None), Measure("ndcg", 10))
        ],
        cold_segments=COLD_SEGMENTS,
        collapse=_worst_collapse(findings),
        predictions=judge_predictions(findings),
        machine=f"{os.cpu_count()} {platform.machine()} cores",
        charts=CHART_FOLDER,
        look=lookup,
        words=summary,
    )
    (root / "REPORT.md").write_text(text, encoding="utf-8")
    return root / "REPORT.md"


def _worst_collapse(findings):
    """Of the popularity weights flagged for it, the one that keeps least coverage. Or None."""
    cases = [
        {
            "log": log,
            "config": config,
            "coverage": coverage,
            "ndcg": lookup.row_of(rows, config, baseline="main"),
        }
        for log, found in findings.items()
        for rows in [found.variations.comparisons]
        for config in found.configs["popularity"]
        if (coverage := lookup.row_of(rows, config, "coverage", baseline="main"))["flag"]
    ]
    return min(
        cases, key=lambda c: c["coverage"]["value"] / c["coverage"]["baseline_value"], default=None
    )
