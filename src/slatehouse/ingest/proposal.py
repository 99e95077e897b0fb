"""Looks at a new project's files and proposes its settings."""

import glob
import os
import posixpath
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from slatehouse.config.inputs import Input
from slatehouse.config.loading import with_overrides
from slatehouse.config.settings import Settings
from slatehouse.errors import UserError
from slatehouse.ingest import columns
from slatehouse.ingest.cleaning import mount_source, plan_cleaning
from slatehouse.ingest.deliveries import blaming
from slatehouse.ingest.layouts import LAYOUTS
from slatehouse.ingest.reading import Original, header_for, read_file
from slatehouse.ingest.s3 import SCHEME
from slatehouse.ingest.sources import UnfinishedFileError, find_sources, on_disk
from slatehouse.lake.database import Database, quote_name
from slatehouse.lake.table import Table
from slatehouse.lake.tables.inputs import INPUTS

PREVIEW_ROWS = 5


@dataclass
class Proposal:
    """What an input's first file suggests."""

    mapping: dict[str, str] = field(default_factory=dict)
    further_types: dict[str, str] = field(default_factory=dict)
    preview_columns: list[str] = field(default_factory=list)
    preview: list[tuple[Any, ...]] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    problem: str | None = None


def path_setting(root: Path, path: str) -> str:
    """A path given from the current folder, as the project in `root` should record it."""
    if path.startswith(SCHEME):
        return path
    absolute = Path(os.path.normpath(Path(path).expanduser().absolute()))
    return str(absolute.relative_to(root) if absolute.is_relative_to(root) else absolute)


def layout_settings(root: Path, layout_name: str, path: str) -> dict[str, Any]:
    """The settings, by dotted key, for a known layout in a folder, or for its log file or glob."""
    if layout_name not in LAYOUTS:
        raise UserError(f"Unknown format {layout_name!r}. Choose from {', '.join(LAYOUTS)}.")
    layout, given = LAYOUTS[layout_name], path_setting(root, path)
    is_folder = given.endswith("/") if given.startswith(SCHEME) else (root / given).is_dir()
    folder = glob.escape(given) if is_folder else posixpath.dirname(given)
    log_pattern = next(iter(layout.readers.values())).pattern
    settings: dict[str, Any] = {}
    for name, reader in layout.readers.items():
        if is_folder:
            pattern = posixpath.join(folder, reader.pattern)
        elif reader.pattern == log_pattern:
            pattern = given
        else:
            pattern = posixpath.join(folder, reader.pattern.removeprefix("**/"))
        if find_sources(root, pattern):
            settings |= {f"{name}.path": pattern, f"{name}.format": layout_name}
        elif reader.pattern == log_pattern:
            raise UserError(f"Found no {layout_name} log: nothing matches {pattern!r}.")
    return settings | dict(layout.settings)


def propose_settings(root: Path, values: Mapping[str, Any]) -> tuple[Settings, dict[str, Proposal]]:
    """Settings with these values, by dotted key, and with what the files suggest for the rest."""
    settings = with_overrides(Settings(), values)
    proposals = {
        table.name: _propose(root, settings, table)
        for table in INPUTS
        if getattr(settings, table.name).path
    }
    suggested: dict[str, Any] = {
        f"{name}.columns.{ours}": theirs
        for name, proposal in proposals.items()
        for ours, theirs in proposal.mapping.items()
    }
    events = proposals.get("events", Proposal())
    is_rating = columns.squash(events.mapping.get("value", "")) in ("rating", "stars")
    if is_rating and "event_type" not in events.preview_columns:
        suggested["events.default_type"] = "rating"
    if settings.items.format and "items" in proposals:
        kept = proposals["items"].further_types
        features = LAYOUTS[settings.items.format].item_features
        if features is None:
            features = tuple(sorted(name for name, kind in kept.items() if kind == "DOUBLE"))
        suggested["ranker.item_columns"] = [name for name in features if name in kept]
    return with_overrides(
        settings, {k: v for k, v in suggested.items() if k not in values}
    ), proposals


def _propose(root: Path, settings: Settings, table: Table) -> Proposal:
    spec: Input = getattr(settings, table.name)
    columns.check_mapping(table, spec.columns)
    if not (files := find_sources(root, spec.path or "")):
        raise UserError(f"{spec.path!r} matches no Parquet, CSV, TSV or JSON Lines file.")
    proposal = Proposal()
    with TemporaryDirectory() as scratch:
        database = Database(settings.timezone, Path(scratch) / "spill")
        original = Original(Path(scratch) / "original")
        for file in files:
            try:
                with on_disk(file, Path(scratch)) as local, blaming(str(file)):
                    read_file(database, local, header_for(table, spec), original)
                    types = mount_source(database, table, spec, original)
            except UnfinishedFileError as why:
                proposal.problem = f"{str(file)!r} cannot be read yet: {why}."
                continue
            proposal.problem = None
            try:
                with blaming(str(file)):
                    _fill(proposal, database, table, spec, types)
            except UserError as error:
                proposal.problem = str(error)
            break
    return proposal


def _fill(
    proposal: Proposal, database: Database, table: Table, spec: Input, types: Mapping[str, str]
) -> None:
    if not spec.format:
        free = [name for name in types if name not in spec.columns.values()]
        proposed = columns.propose_mapping(table, free)
        proposal.mapping = {
            ours: theirs for ours, theirs in proposed.items() if ours not in spec.columns
        }
    spec = spec.model_copy(update={"columns": proposal.mapping | spec.columns})
    matched = columns.match_columns(table, list(types), spec.columns, {})
    proposal.missing = [name for name in columns.REQUIRED[table.name] if name not in matched]
    plan = plan_cleaning(database, table, spec, types, {}, getattr(spec, "first_position", None))
    proposal.further_types = plan.further_types
    proposal.preview_columns = list(plan.matched)
    listed = ", ".join(f"{quote_name(name)}::varchar" for name in plan.matched)
    rows = database.connection.execute(
        f"select {listed}, __reason from ({plan.select}) limit {PREVIEW_ROWS}"
    ).fetchall()
    proposal.preview = [row[:-1] for row in rows]
    if reason := next((row[-1] for row in rows if row[-1]), None):
        raise UserError(f"starts with rows that would be rejected: {reason}.")
