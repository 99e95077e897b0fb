"""Runs suites for a release, keeps their results, and tells whether they still hold."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, fields
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl

from slatehouse.errors import GateError
from slatehouse.expectations.evidence import ReleaseEvidence
from slatehouse.expectations.rule import Outcome, Suite
from slatehouse.expectations.suites import suites_for
from slatehouse.lake.files import replacing
from slatehouse.lake.release import Release
from slatehouse.lake.tables.journal import CHECK_RESULTS

PAGE_NAME = "results.html"


def run_suite(suite: Suite, evidence: ReleaseEvidence) -> list[Outcome]:
    """Judge the files now staged, and record the outcomes in `check_results` and on a page."""
    from slatehouse.expectations.judge import judge
    from slatehouse.expectations.page import write_page

    release = evidence.release
    digest = _files_digest(suite, release)
    with evidence.showing(suite):
        judged = judge(suite.stage, suite.rules, evidence)
    outcomes = [outcome for outcome, _ in judged]
    page = page_of(release)
    with replacing(page.with_name(f"{suite.stage}.json")) as scratch:
        kept = [{"outcome": asdict(outcome), "validation": result} for outcome, result in judged]
        scratch.write_text(json.dumps(kept, indent=1))
    write_page(page, release.release_id, [s.stage for s in suites_for(evidence.settings)])
    rows = pl.DataFrame(outcomes).with_columns(files_digest=pl.lit(digest))
    release.journal(CHECK_RESULTS, rows, part=suite.stage)
    return outcomes


def stored_outcomes(suite: Suite, release: Release) -> list[Outcome]:
    rows = _stored_rows(suite, release)
    return [Outcome(*(row[field.name] for field in fields(Outcome))) for row in rows]


def page_of(release: Release) -> Path:
    return release.lake.folder(CHECK_RESULTS, release.release_id) / PAGE_NAME


def verify_passed(release: Release, suites: Sequence[Suite]) -> None:
    """Raise unless every gate has passed on exactly the files that are staged now."""
    raise_if_failed([o for suite in suites for o in stored_outcomes(suite, release)], release)
    for suite in suites:
        rows = _stored_rows(suite, release)
        if {row["rule"] for row in rows} != {rule.name for rule in suite.rules}:
            problem = f"the gates on {suite.stage} have not run"
        elif {row["files_digest"] for row in rows} != {_files_digest(suite, release)}:
            problem = f"the files behind {suite.stage} changed after its gates ran"
        else:
            continue
        raise GateError(f"Nothing was published: {problem}. Run the whole nightly job.")


def raise_if_failed(outcomes: Sequence[Outcome], release: Release) -> None:
    if not all(outcome.passed for outcome in outcomes):
        raise GateError(
            f"A gate blocked release {release.release_id}. Nothing was published.\n\n"
            f"{describe_failures(outcomes)}\n\nEvery gate's result: {page_of(release)}"
        )


def describe_failures(outcomes: Sequence[Outcome]) -> str:
    paragraphs = []
    for outcome in (outcome for outcome in outcomes if not outcome.passed):
        count = outcome.offending_count
        found = "not checked" if count is None else f"{count:,} offending row{'s' * (count != 1)}"
        rows = (json.dumps(row, ensure_ascii=False) for row in json.loads(outcome.offending_rows))
        lines = [f"{outcome.stage}: {outcome.rule}: {found}", outcome.message, *rows]
        paragraphs.append("\n  ".join(lines))
    return "\n\n".join(paragraphs)


def _stored_rows(suite: Suite, release: Release) -> list[dict[str, Any]]:
    path = page_of(release).with_name(f"{suite.stage}.parquet")
    return pl.read_parquet(path, glob=False).to_dicts() if path.exists() else []


def _files_digest(suite: Suite, release: Release) -> str:
    paths = [path for table in suite.tables for path in release.files(table)]
    paths += [path for part in suite.parts for path in sorted((release.models / part).glob("*"))]
    listing = []
    for path in paths:
        status = path.stat()
        content = _content_digest(path, status.st_ino, status.st_size, status.st_ctime_ns)
        listing.append(f"{path.parent.name}/{path.name} {content}")
    return hashlib.sha256("\n".join(listing).encode()).hexdigest()


@lru_cache(maxsize=4096)
def _content_digest(path: Path, *status: int) -> str:
    """Several suites and the publishing step share one reading of a file that has not changed."""
    with path.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()
