"""What the page shows about the feedback loop."""

from typing import Any

import polars as pl

from slatehouse.feedback.off_policy import ESTIMATORS
from slatehouse.feedback.position_bias import saved_position_bias
from slatehouse.feedback.summary import ESTIMATE_HEADINGS, estimate_cells
from slatehouse.feedback.watches import WATCHES
from slatehouse.lake.records import ReleaseRecord
from slatehouse.lake.release import Release
from slatehouse.lake.store import Lake
from slatehouse.report.feedback_charts import examination_chart, monitor_chart

MONITORED_DAYS = 120


def feedback_section(lake: Lake, record: ReleaseRecord) -> dict[str, Any]:
    database = lake.open(["ope_estimates", "monitors", "alerts"])
    bias = saved_position_bias(Release.of(lake, record))
    estimates = database.select("from ope_estimates where cutoff = $at", at=record.cutoff).sort(
        pl.col("config") != "main", "config", pl.col("estimator").cast(pl.Enum(ESTIMATORS))
    )
    monitors = database.frame("report/monitored_days", days=MONITORED_DAYS)
    alerts = database.select(
        "from alerts where day >= $since order by day desc, stream, metric",
        since=monitors["day"].min(),
    )
    return {
        "bias_note": bias and bias.note,
        "curves": [
            examination_chart(rows, rows["surface"][0] or "")
            for rows in (bias.rows.partition_by("surface") if bias else [])
        ],
        "estimate_headings": ESTIMATE_HEADINGS,
        "estimates": {
            rows["config"][0]: list(map(estimate_cells, rows.iter_rows(named=True)))
            for rows in estimates.partition_by("config")
        },
        "alerts": alerts["message"].to_list(),
        "monitors": [
            monitor_chart(series, watch.title)
            for metric, watch in WATCHES.items()
            if len(series := monitors.filter(metric=metric))
        ],
    }
