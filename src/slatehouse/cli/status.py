"""`slatehouse status`."""

import json
from collections.abc import Iterator
from typing import Annotated, Any

import typer

from slatehouse.cli.options import HERE, ProjectFolder
from slatehouse.cli.output import plain


def status(
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    folder: ProjectFolder = HERE,
) -> None:
    """Show the live release and its age, the last gates, alerts, exports and disk use."""
    from slatehouse.operations.status import status_of
    from slatehouse.project import Project

    state = status_of(Project.load(folder))
    if as_json:
        print(json.dumps(state, indent=2, default=lambda instant: instant.isoformat()))
    else:
        for label, text in _lines(state):
            print(f"{label:<14}{plain(text)}")


def _lines(state: dict[str, Any]) -> Iterator[tuple[str, str]]:
    from rich.filesize import decimal

    if live := state["live"]:
        hours = live["age_hours"]
        age = f"{hours:.1f} hours" if hours < 48 else f"{hours / 24:,.0f} days"
        yield "Live", f"{live['release_id']}, {age} old{' (stale)' * live['is_stale']}"
        yield "", live["note"]
        yield "Withheld", f"{live['withheld_slots']:,} slots, taken down since it was built"
    else:
        yield "Live", "nothing yet. Build a release with `slatehouse run`."
    for label, last in (
        ("Last night", state["last_night"]),
        ("Last refresh", state["last_refresh"]),
    ):
        if last:
            gates = f"{last['gates_passed']} gates passed, {len(last['gates_failed'])} failed"
            yield label, f"{last['release_id']}: {last['status']}; {gates}"
            reasons = [last["note"]] if last["status"] == "failed" else last["gates_failed"]
            yield from (("", reason) for reason in reasons)
    yield "Logs through", str(state["logs_through"] or "none ingested")
    exports = [
        f"{export['destination']}: {export['release_id'] or 'never written'}"
        + ("" if export["is_current"] else " (not what is live)")
        for export in state["exports"]
    ]
    for label, texts in (("Alerts", state["alerts"]), ("Exports", exports)):
        for number, text in enumerate(texts or ["none"]):
            yield "" if number else label, text
    sizes = state["disk_bytes"]
    parts = ", ".join(f"{name.replace('_', ' ')} {decimal(size)}" for name, size in sizes.items())
    yield "Disk", f"{decimal(sum(sizes.values()))}: {parts}"
    yield "Retained", f"{state['retained_releases']:,} releases"
