"""Charts, drawn as static SVG so that a page needs no script."""

from collections.abc import Sequence

import altair as alt
import polars as pl
import vl_convert

from slatehouse.evaluation.comparisons import BETTER, SAME, WORSE

BLUE, ORANGE, GREY = "#1f6fb2", "#c2500f", "#79818c"
WIDTH, HEIGHT = 400, 230
_CONFIG_COLOURS = [BLUE, ORANGE, "#2f8f5b", "#8a5fb0", "#b8960c", GREY, "#c74d8b", "#2aa5b0"]
_STYLE = {
    "font": "Liberation Sans, Arial, Helvetica, sans-serif",
    "view": {"stroke": None},
    "title": {"anchor": "start", "fontSize": 13},
    "header": {"labelFontSize": 13, "labelFontWeight": "bold", "labelAnchor": "start"},
    "legend": {"labelFontSize": 12, "labelLimit": 260},
    "axis": {
        "labelFontSize": 11,
        "labelLimit": 220,
        "titleFontSize": 12,
        "titleFontWeight": "normal",
        "gridColor": "#eceef1",
        "domainColor": "#c5cad1",
        "tickColor": "#c5cad1",
    },
    "axisQuantitative": {"tickCount": 4, "labelFlush": False},
}

Chart = alt.Chart | alt.LayerChart | alt.FacetChart | alt.HConcatChart | alt.VConcatChart


def svg(chart: Chart) -> str:
    spec = chart.to_dict(validate=False) | {"config": _STYLE}
    return vl_convert.vegalite_to_svg(spec, allowed_base_urls=[])


def differences(rows: pl.DataFrame, label: str, title: str, width: int = WIDTH) -> alt.LayerChart:
    """Paired differences with their intervals, a line for each row, in their order."""
    colour = alt.Color(
        "verdict:N",
        scale=alt.Scale(domain=[BETTER, SAME, WORSE], range=[BLUE, GREY, ORANGE]),
        legend=alt.Legend(title=None, orient="top"),
    )
    base = alt.Chart(rows.select(label, "difference", "ci_low", "ci_high", "verdict"))
    lines = base.encode(y=alt.Y(f"{label}:N", sort=rows[label].to_list(), title=None), color=colour)
    return alt.LayerChart(
        layer=[
            base.mark_rule(color="#444").encode(x=alt.datum(0)),
            lines.mark_rule(strokeWidth=2).encode(x=alt.X("ci_low:Q", title=title), x2="ci_high:Q"),
            lines.mark_circle(size=55, opacity=1).encode(x=alt.X("difference:Q", title=title)),
        ]
    ).properties(width=width, height=alt.Step(18))


def bars(
    rows: pl.DataFrame, label: str, value: str, title: str, style: str, width: int = WIDTH
) -> alt.LayerChart:
    """`style` is a d3 number format."""
    base = alt.Chart(rows.select(label, value)).encode(
        y=alt.Y(f"{label}:N", sort=rows[label].to_list(), title=None),
        x=alt.X(f"{value}:Q", title=title, axis=alt.Axis(format=style)),
    )
    figures = base.mark_text(align="left", dx=4).encode(text=alt.Text(f"{value}:Q", format=style))
    return alt.LayerChart(layer=[base.mark_bar(color=BLUE), figures]).properties(
        width=width, height=alt.Step(20)
    )


def scatter(rows: pl.DataFrame, x_title: str, y_title: str) -> alt.LayerChart:
    """A point for each `config`, at `x` and `value`, with the interval of its value."""
    names = rows["config"].to_list()
    base = alt.Chart(rows.select("config", "x", "value", "ci_low", "ci_high")).encode(
        x=alt.X("x:Q", title=x_title, scale=alt.Scale(padding=12, nice=False)),
        color=alt.Color(
            "config:N", scale=alt.Scale(domain=names, range=_CONFIG_COLOURS), title=None
        ),
    )
    points = base.mark_point(size=90, filled=True, opacity=1).encode(
        y=alt.Y("value:Q", title=y_title),
        shape=alt.Shape("config:N", scale=alt.Scale(domain=names), title=None),
    )
    intervals = base.mark_rule().encode(y=alt.Y("ci_low:Q", title=y_title), y2="ci_high:Q")
    return alt.LayerChart(layer=[intervals, points]).properties(width=WIDTH - 80, height=HEIGHT)


def path(rows: pl.DataFrame, x_title: str, y_title: str, width: int = WIDTH) -> alt.LayerChart:
    """Points at `x` and `y`, joined in their order and named by `label`.

    `ci_low` and `ci_high`, if present, are drawn as the interval of `y`.
    """
    loose = alt.Scale(zero=False, padding=22, nice=False)
    base = alt.Chart(rows.with_row_index()).encode(
        x=alt.X("x:Q", title=x_title, scale=loose), y=alt.Y("y:Q", title=y_title, scale=loose)
    )
    # In turn, so that the labels of neighbouring points do not meet.
    above_or_below = alt.ExprRef("datum.index % 2 ? -8 : 9")
    intervals = base.mark_rule(color=GREY).encode(
        y=alt.Y("ci_low:Q", title=y_title, scale=loose), y2="ci_high:Q"
    )
    return alt.LayerChart(
        layer=[
            *([intervals] if "ci_low" in rows else []),
            base.mark_line(color=BLUE, opacity=0.4).encode(order="index:Q"),
            base.mark_circle(color=BLUE, size=55, opacity=1),
            base.mark_text(align="left", dx=6, dy=above_or_below, limit=160).encode(text="label:N"),
        ]
    ).properties(width=width, height=HEIGHT)


def effort_curve(
    rows: pl.DataFrame, x: str, y: str, x_title: str, y_title: str, width: int = WIDTH
) -> alt.LayerChart:
    """`y` against an effort `x`, with the row that `is_knee` marked."""
    efforts = rows[x].to_list()
    axis = alt.Axis(values=efforts, labelExpr="datum.value", tickCount=2 * len(efforts))
    is_wide = max(efforts) > 10 * min(efforts)
    scale = alt.Scale(type="log", base=2, nice=False) if is_wide else alt.Scale(nice=False)
    base = alt.Chart(rows.select(x, y, "is_knee")).encode(
        x=alt.X(f"{x}:Q", title=x_title, axis=axis, scale=scale),
        y=alt.Y(f"{y}:Q", title=y_title),
    )
    knee = base.transform_filter(alt.datum.is_knee)
    return alt.LayerChart(
        layer=[
            base.mark_line(color=BLUE, point=alt.OverlayMarkDef(color=BLUE)),
            knee.mark_point(color=ORANGE, size=170, opacity=1),
            knee.mark_text(color=ORANGE, dy=18, dx=10).encode(text=alt.value("knee")),
        ]
    ).properties(width=width, height=170)


def side_by_side(charts: Sequence[Chart]) -> alt.HConcatChart:
    return alt.hconcat(*charts, spacing=28)
