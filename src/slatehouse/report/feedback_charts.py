"""Charts of position bias, monitors and closed-loop rounds."""

import altair as alt
import polars as pl

from slatehouse.report.charts import BLUE, GREY, HEIGHT, ORANGE, WIDTH, side_by_side

_COLOURS = [BLUE, ORANGE, "#2f8f5b", "#8a5fb0", GREY]
_STREAM_COLOURS = alt.Scale(domain=["shown", "recommended"], range=[GREY, BLUE])
_ROUND_TITLES = {
    "true_quality": ("True quality, as a share of the ideal", ".1f"),
    "offline_score": ("Offline nDCG on the policy's own logs", ".1f"),
    "coverage_so_far": ("Share of the catalogue shown so far", ".0%"),
}


def rounds_chart(rows: pl.DataFrame) -> alt.HConcatChart:
    scale = alt.Scale(domain=rows["policy"].unique(maintain_order=True).to_list(), range=_COLOURS)
    return side_by_side(
        [
            alt.Chart(rows, title=title, width=280, height=HEIGHT)
            .mark_line()
            .encode(
                x=_counted("round", "Round"),
                y=alt.Y(f"{name}:Q", title=None, axis=alt.Axis(format=style)),
                color=alt.Color("policy:N", scale=scale, title=None),
            )
            for name, (title, style) in _ROUND_TITLES.items()
        ]
    )


def examination_chart(rows: pl.DataFrame, title: str) -> alt.LayerChart:
    """A line for each `method`, with the interval of the one that `is_used`."""
    # The legend would otherwise be as faint as the band.
    legend = alt.Legend(title=None, symbolOpacity=1)
    base = alt.Chart(rows.select("method", "position", "examination", "ci_low", "ci_high")).encode(
        x=_counted("position", "Position"),
        color=alt.Color("method:N", scale=alt.Scale(range=_COLOURS), legend=legend, sort=None),
    )
    used = alt.FieldOneOfPredicate(
        field="method", oneOf=list(set(rows.filter("is_used")["method"]))
    )
    band = base.transform_filter(used).mark_area(opacity=0.15)
    # EM is dashed, because it often lies on the harvested curve.
    dashes = alt.ExprRef("datum.method == 'em' ? [4, 4] : [1, 0]")
    return alt.LayerChart(
        layer=[
            base.mark_line(strokeDash=dashes).encode(y=alt.Y("examination:Q", title="Examination")),
            band.encode(y=alt.Y("ci_low:Q", title="Examination"), y2="ci_high:Q"),
        ],
        title=title,
    ).properties(width=WIDTH - 80, height=HEIGHT)


def monitor_chart(rows: pl.DataFrame, title: str) -> alt.LayerChart:
    """A monitor's `value` by `day` and `stream`, ringed where it `is_alert`."""
    days = rows["day"].unique().sort().to_list()
    ticks = [alt.DateTime(year=d.year, month=d.month, date=d.day, utc=True) for d in days]
    axis = alt.Axis(format="%-d %b", values=ticks[:: 1 + len(ticks) // 5])
    base = alt.Chart(rows.select(pl.col("day").cast(pl.String), "stream", "value", "is_alert"))
    base = base.encode(
        x=alt.X("day:T", title=None, axis=axis, scale=alt.Scale(type="utc")),
        y=alt.Y("value:Q", title=None),
    )
    colour = alt.Color("stream:N", scale=_STREAM_COLOURS, legend=None)
    rings = base.transform_filter(alt.datum.is_alert)
    return alt.LayerChart(
        layer=[
            base.mark_line(point=alt.OverlayMarkDef(size=14)).encode(color=colour),
            rings.mark_point(color=ORANGE, size=150, strokeWidth=2.5, opacity=1),
        ],
        title=title,
    ).properties(width=250, height=110)


def _counted(name: str, title: str) -> alt.X:
    scale = alt.Scale(zero=False, nice=False)
    return alt.X(f"{name}:Q", title=title, scale=scale, axis=alt.Axis(format="d", tickMinStep=1))
