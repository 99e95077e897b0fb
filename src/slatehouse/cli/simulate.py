"""`slatehouse simulate`."""

import logging
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Literal

import typer

from slatehouse.cli.options import Overrides
from slatehouse.cli.output import plain, print_csv, print_table
from slatehouse.errors import UserError

log = logging.getLogger(__name__)


class PolicyName(StrEnum):
    CLICK_RATE = "click-rate"
    CLICK_RATE_EXPLORING = "click-rate-exploring"
    POPULARITY = "popularity"
    GREEDY = "greedy"
    MAIN = "main"


DEFAULT_POLICIES = [PolicyName.CLICK_RATE, PolicyName.CLICK_RATE_EXPLORING, PolicyName.MAIN]


def simulate(
    site: Annotated[
        Literal["textbook", "personal"],
        typer.Option(help="textbook: everyone likes the same items. personal: tastes differ."),
    ] = "textbook",
    policies: Annotated[
        list[PolicyName] | None,
        typer.Option(
            "--policy",
            help="Repeatable. main is the pipeline, and greedy the same without exploration. "
            f"By default: {', '.join(DEFAULT_POLICIES)}.",
        ),
    ] = None,
    rounds: Annotated[int, typer.Option(min=2, max=1000, help="Days of traffic.")] = 12,
    slates: Annotated[int, typer.Option(min=1, max=100_000, help="Slates a round.")] = 100,
    out: Annotated[
        Path, typer.Option(metavar="FILE", dir_okay=False, help="Where to draw the chart, as SVG.")
    ] = Path("simulation.svg"),
    as_csv: Annotated[bool, typer.Option("--csv", help="Print every round as CSV.")] = False,
    overrides: Overrides = None,
    folder: Annotated[
        Path | None,
        typer.Option("--project", metavar="DIR", help="Whose settings to use. Its lake is not."),
    ] = None,
) -> None:
    """Show each policy's lists to a simulated site, and train it on the clicks, round by round."""
    from slatehouse.config import loading

    if out.suffix.lower() != ".svg":
        raise UserError(f"--out must name an .svg file, not {out}.")
    path = (folder or Path()) / loading.SETTINGS_FILE
    if folder or path.exists():
        settings = loading.load_settings(path, overrides or [])
    else:
        defaults = loading.validate({})
        settings = loading.with_overrides(defaults, loading.parse_overrides(overrides or []))

    from slatehouse.lake.files import replacing
    from slatehouse.report.charts import svg
    from slatehouse.report.feedback_charts import rounds_chart
    from slatehouse.simulation import scenarios

    names = [policy.value for policy in policies or DEFAULT_POLICIES]
    rows = scenarios.simulate(site, names, settings, rounds, slates)
    if as_csv:
        print_csv(rows.columns, rows.iter_rows())
    else:
        print(f"In round {rounds}:")
        print_table(
            ["policy", "true quality", "offline nDCG", "coverage", "coverage so far"],
            (
                (name, f"{quality:.2f}", score and f"{score:.2f}", f"{now:.2%}", f"{so_far:.2%}")
                for name, _, quality, score, now, so_far in rows.filter(round=rounds).iter_rows()
            ),
        )
    with replacing(out) as scratch:
        scratch.write_text(svg(rounds_chart(rows)), encoding="utf-8")
    log.info("Chart: %s", plain(out.resolve()))
