"""Removes users from gate samples, releases' notes and reports."""

import json
import re
from pathlib import Path
from typing import Any

import polars as pl

from slatehouse.expectations.page import write_page
from slatehouse.expectations.results import PAGE_NAME
from slatehouse.expectations.suites import suites_for
from slatehouse.lake.files import replacing
from slatehouse.lake.store import Lake
from slatehouse.lake.tables.journal import CHECK_RESULTS

REMOVED = "Removed, because it named a forgotten user."
# A report's samples show histories without ids, so it cannot be told whose they are.
_SAMPLE_USER = re.compile(r'<div class="sample">.*?</div>', re.DOTALL)


def erase_gate_samples(lake: Lake, mention: re.Pattern[str]) -> None:
    for record in lake.records():
        if record.note and not record.has_passed and mention.search(record.note):
            lake.amend(record.release_id, note=REMOVED)
    # Only a gate that failed has a sample, and so only a release that did not pass.
    passed = {lake.folder(CHECK_RESULTS, r.release_id) for r in lake.records() if r.has_passed}
    for folder in set(lake.folder(CHECK_RESULTS).glob("release=*")) - passed:
        for path in folder.glob("*.json"):
            entries = [_entry_without(entry, mention) for entry in json.loads(path.read_bytes())]
            with replacing(path) as scratch:
                scratch.write_text(json.dumps(entries, indent=1))
        for path in folder.glob("*.parquet"):
            rows = pl.read_parquet(path, glob=False)
            cleared = [_outcome_without(row, mention) for row in rows.iter_rows(named=True)]
            lake.connect().write(CHECK_RESULTS, pl.DataFrame(cleared, rows.schema), path)
        stages = [suite.stage for suite in suites_for(lake.settings)]
        write_page(folder / PAGE_NAME, folder.name.removeprefix("release="), stages)


def _entry_without(entry: dict[str, Any], mention: re.Pattern[str]) -> dict[str, Any]:
    validation = entry["validation"]
    if not entry["outcome"]["passed"] and mention.search(json.dumps(validation)):
        validation = {"expectation_config": {"type": REMOVED}}
    return {"outcome": _outcome_without(entry["outcome"], mention), "validation": validation}


def _outcome_without(outcome: dict[str, Any], mention: re.Pattern[str]) -> dict[str, Any]:
    if outcome["passed"]:
        return outcome
    rows = json.loads(outcome["offending_rows"])
    return outcome | {
        "offending_rows": json.dumps([row for row in rows if not mention.search(json.dumps(row))]),
        "message": REMOVED if mention.search(outcome["message"]) else outcome["message"],
    }


def erase_report_samples(project_root: Path) -> None:
    for path in project_root.glob("reports/*.html"):
        page, count = _SAMPLE_USER.subn("", path.read_text(encoding="utf-8"))
        if count:
            with replacing(path) as scratch:
                scratch.write_text(page, encoding="utf-8")
