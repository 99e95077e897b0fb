"""`slatehouse init`."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from slatehouse.cli.options import Overrides
from slatehouse.cli.output import plain, print_table
from slatehouse.errors import UserError

if TYPE_CHECKING:
    from slatehouse.ingest.proposal import Proposal

MAX_CELL_CHARACTERS = 32

Source = Annotated[str | None, typer.Option(metavar="P", help="A file, folder or glob.")]


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The new project's folder.")],
    path: Annotated[
        str | None, typer.Argument(metavar="[P]", help="With --format, where the data set is.")
    ] = None,
    impressions: Source = None,
    events: Source = None,
    items: Source = None,
    users: Source = None,
    layout: Annotated[
        str | None,
        typer.Option(
            "--format",
            metavar="F",
            help="A known layout: metarank, kuairand, obd, mind, ebnerd or movielens.",
        ),
    ] = None,
    overrides: Overrides = None,
) -> None:
    """Make a project for your logs, and show how they will be read."""
    from slatehouse.config.loading import SETTINGS_FILE, parse_overrides
    from slatehouse.ingest.proposal import layout_settings, path_setting, propose_settings
    from slatehouse.ingest.settings_file import render_settings

    root = folder.resolve()
    if (root / SETTINGS_FILE).exists():
        raise UserError(
            f"{root / SETTINGS_FILE} exists already. Edit it, or choose another folder."
        )
    if root.is_file():
        raise UserError(f"{folder} is a file. The first argument is the new project's folder.")
    if (layout is None) != (path is None):
        raise UserError(
            "Give a known layout as `init DIR --format F P`, or your own files as "
            "`init DIR --impressions P`. Put a glob in quotes."
        )
    values: dict[str, Any] = layout_settings(root, layout, path) if layout and path else {}
    sources = {"impressions": impressions, "events": events, "items": items, "users": users}
    for name, source in sources.items():
        if source:
            values.pop(f"{name}.format", None)
            values[f"{name}.path"] = path_setting(root, source)
    settings, proposals = propose_settings(root, values | parse_overrides(overrides or ()))

    (root / "data_lake").mkdir(parents=True, exist_ok=True)
    unmapped = {name: proposal.missing for name, proposal in proposals.items()}
    (root / SETTINGS_FILE).write_text(render_settings(settings, unmapped), encoding="utf-8")
    for name, proposal in proposals.items():
        _show(name, proposal)
    problems = [proposal.problem for proposal in proposals.values() if proposal.problem]
    if not (settings.impressions.path or settings.events.path):
        problems.append("Set impressions.path or events.path.")
    for problem in problems:
        print(plain(problem), file=sys.stderr)
    run = f"slatehouse run --project {shlex.quote(str(folder))}"
    advice = "Mend the above" if problems else "Check it"
    print(plain(f"Wrote {folder / SETTINGS_FILE}. {advice}, then: {run}"), file=sys.stderr)


def _show(name: str, proposal: "Proposal") -> None:
    if not proposal.preview:
        return
    print(f"{name}:")
    print_table(
        proposal.preview_columns,
        ([_shortened(cell or "") for cell in row] for row in proposal.preview),
    )
    if proposal.mapping:
        pairs = ", ".join(f"{ours} = {theirs}" for ours, theirs in proposal.mapping.items())
        print(plain(f"Proposed mapping: {pairs}"))
    if proposal.further_types:
        print(plain(f"Also kept: {', '.join(sorted(proposal.further_types))}"))
    print()


def _shortened(text: str) -> str:
    return text if len(text) <= MAX_CELL_CHARACTERS else f"{text[: MAX_CELL_CHARACTERS - 3]}..."
