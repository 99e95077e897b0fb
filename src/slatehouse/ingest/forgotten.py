"""Keeps forgotten users out of the lake's copies of input files."""

import hashlib
import secrets
from collections.abc import Iterable, Mapping
from pathlib import Path

from slatehouse.config.inputs import Input
from slatehouse.ingest.columns import match_columns, squash
from slatehouse.ingest.parquet import column_types, write_select
from slatehouse.ingest.reading import Original
from slatehouse.ingest.values import as_text
from slatehouse.lake.database import Database, parquet_source, quote_name
from slatehouse.lake.files import replacing
from slatehouse.lake.table import Table

# Beside the lake, so that they stay out of one that is built afresh too.
FORGOTTEN_FILE = "forgotten_users.txt"

# A line that could not be parsed is cut in each way that might leave an id whole.
_WORDS_OF_LINE = r"""list_transform(
    regexp_split_to_array("row", '[,;|\t\n]')
    || regexp_split_to_array("row", '[,;|:"{}\[\]\s]')
    || regexp_extract_all("row", '"([^"]*)"', 1),
    lambda word: trim(word)
)"""


class Forgotten:
    """The file's first line is a salt, and each further line the salted hash of an id."""

    def __init__(self, project_root: Path) -> None:
        self._file = project_root / FORGOTTEN_FILE
        lines = self._file.read_text().split() if self._file.exists() else []
        self._salt, *self.hashes = lines or [secrets.token_hex(16)]

    def add(self, user_ids: Iterable[str]) -> None:
        new = (hashlib.sha256((self._salt + user).encode()).hexdigest() for user in user_ids)
        self.hashes = sorted({*self.hashes, *new})
        with replacing(self._file) as scratch:
            scratch.write_text("\n".join([self._salt, *self.hashes, ""]))

    def drop_from(
        self,
        database: Database,
        original: Original,
        table: Table,
        spec: Input,
        matched: Mapping[str, str],
    ) -> bool:
        """Delete their rows, and unreadable lines that name them. False if there were none."""
        if not self.hashes:
            return False
        types = column_types(database, f"from {parquet_source([original.rows])}")
        if spec.format:
            column = next((name for name in types if squash(name) in ("userid", "user")), None)
        else:
            column = match_columns(table, list(types), spec.columns, matched).get("user_id")
        had_rows = column is not None and self._drop(
            database, original.rows, f"[{as_text(quote_name(column), types[column])}]"
        )
        lines = original.unreadable_lines
        had_lines = lines.exists() and self._drop(database, lines, _WORDS_OF_LINE)
        return had_rows or had_lines

    def _drop(self, database: Database, path: Path, ids: str) -> bool:
        """`ids` is an expression for the ids that a row may hold."""
        rows = parquet_source([path])
        found = database.execute(
            f"select id from (select distinct unnest({ids}) as id from {rows})"
            " where sha256($salt || id) in (select unnest($hashes))",
            salt=self._salt,
            hashes=self.hashes,
        ).fetchall()
        if found:
            others = f"from {rows} where not coalesce(list_has_any({ids}, $found), false)"
            write_select(database, others, path, found=[user for (user,) in found])
        return bool(found)
