"""Remembers every export, so that takedowns, rollbacks and erasures reach it."""

import logging
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import duckdb
from pydantic import TypeAdapter

from slatehouse.config.operations import Target
from slatehouse.errors import SlatehouseError, UserError
from slatehouse.lake.files import replacing
from slatehouse.project import Project
from slatehouse.serving.edition import Edition
from slatehouse.serving.files import FORMATS, exported_files, write_files
from slatehouse.serving.live import make_live
from slatehouse.serving.servers import write_to_server

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Destination:
    target: Target
    place: str
    """A folder, or on a server, the schema or the prefix of the keys."""

    @classmethod
    def of(cls, project: Project, target: Target, folder: Path | None = None) -> "Destination":
        config = project.settings.export
        if target not in FORMATS:
            return cls(target, config.name)
        folder = (folder or project.root / Path(config.folder).expanduser()).resolve()
        if folder.is_relative_to(project.lake.root.resolve()) or folder.is_file():
            raise UserError(f"Export to a folder outside data_lake/, which {folder} is not.")
        # Relative where it can be, so that a copy of the project leaves the original's alone.
        is_inside = folder.is_relative_to(project.root)
        return cls(target, str(folder.relative_to(project.root) if is_inside else folder))

    def __str__(self) -> str:
        return f"{self.target} in {self.place}"


@dataclass(frozen=True)
class Holding:
    release_id: str
    edition: str


_RECORD = TypeAdapter(list[tuple[Destination, Holding]])


class Exports:
    """Change them only while holding the lake's lock."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._file = project.lake.root / "_exports.json"
        saved = _RECORD.validate_json(self._file.read_bytes()) if self._file.exists() else []
        self.held = {place: holding for place, holding in saved if not self._is_deleted(place)}
        self.configured = [Destination.of(project, to) for to in project.settings.export.to]
        self._edition = cache(partial(Edition.of, project.lake))

    def send(self, destinations: Iterable[Destination]) -> Edition:
        """Write the live release to these, whatever they are thought to hold."""
        live = self._live_edition()
        self._write_all(dict.fromkeys(destinations, live))
        return live

    def update(self) -> list[Destination]:
        """Bring the live files and every export up to date. Returns the exports rewritten.

        Those in `export.to` follow the live release. Others keep theirs unless it is rolled back.
        """
        lake = self._project.lake
        if lake.live_release_id() is None:
            return []
        live = self._live_edition()
        usable = {
            r.release_id for r in lake.records() if r.status == "published" and not r.is_rolled_back
        }
        wanted = dict.fromkeys([*self.configured, *self.held], live)
        for destination, holding in self.held.items():
            if destination not in self.configured and holding.release_id in usable:
                wanted[destination] = self._edition(holding.release_id)
        stale = {
            destination: edition
            for destination, edition in wanted.items()
            if self.held.get(destination) != Holding(edition.release_id, edition.name)
        }
        self._write_all(stale)
        return list(stale)

    def untrack(self, destination: Destination) -> None:
        if self.held.pop(destination, None) is None:
            raise UserError(f"There is no export to {destination}. `slatehouse status` lists them.")
        self._save()

    def _live_edition(self) -> Edition:
        edition = self._edition(self._project.lake.live_record().release_id)
        make_live(edition)
        return edition

    def _write_all(self, editions: dict[Destination, Edition]) -> None:
        """One that fails does not hold up the others."""
        failures = []
        for destination, edition in editions.items():
            try:
                self._write(destination, edition)
            except SlatehouseError as failure:
                failures.append(failure)
            else:
                log.info("Wrote %s.", destination)
                self.held[destination] = Holding(edition.release_id, edition.name)
                self._save()
        if failures:
            raise type(failures[0])("\n".join(map(str, failures)))

    def _write(self, destination: Destination, edition: Edition) -> None:
        if destination.target not in FORMATS:
            return write_to_server(edition, destination.target, destination.place)
        try:
            return write_files(edition, self._project.root / destination.place, destination.target)
        except (OSError, duckdb.IOException) as error:
            raise SlatehouseError(f"The export to {destination} failed: {error}") from error

    def _is_deleted(self, destination: Destination) -> bool:
        files = exported_files(self._project.root / destination.place, destination.target)
        return destination.target in FORMATS and not any(path.exists() for path in files)

    def _save(self) -> None:
        with replacing(self._file) as scratch:
            scratch.write_bytes(_RECORD.dump_json(list(self.held.items())))
