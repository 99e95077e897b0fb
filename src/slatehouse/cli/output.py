"""Prints results. Users' text is never read as markup, terminal codes or formulas."""

import csv
import json
import math
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import date
from decimal import Decimal
from typing import Any

from slatehouse.spreadsheets import FORMULA_START, SIGNED_NUMBER

_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_FORMULA = re.compile(rf"(?!{SIGNED_NUMBER}\Z){FORMULA_START}")

Rows = Iterable[Sequence[Any]]


def plain(value: Any) -> str:
    """A value as one line of text that is safe on a terminal."""
    if isinstance(value, float):
        return f"{value:.0f}" if abs(value) >= 1e6 else f"{value:.6g}"
    text = "" if value is None else str(value)
    return _CONTROL_CHARACTERS.sub(lambda match: repr(match[0])[1:-1], text)


def print_table(columns: Sequence[str], rows: Rows) -> None:
    from rich.cells import cell_len, set_cell_size

    lines = [[plain(value) for value in row] for row in (columns, *rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        print("  ".join(map(set_cell_size, line, widths)).rstrip())


def print_csv(columns: Sequence[str], rows: Rows) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(map(_for_spreadsheet, columns))
    writer.writerows(map(_for_spreadsheet, row) for row in rows)


def print_json(columns: Sequence[str], rows: Rows) -> None:
    """One array, with an object for each row."""
    objects = (
        json.dumps(dict(zip(columns, map(_for_json, row), strict=True)), default=str)
        for row in rows
    )
    print("[" + ",\n".join(objects) + "]")


def _for_json(value: Any) -> Any:
    if isinstance(value, Decimal):
        return float(value)
    if isinstance(value, float) and not math.isfinite(value):
        return None
    return value.isoformat() if isinstance(value, date) else value


def _for_spreadsheet(value: Any) -> Any:
    if isinstance(value, bool):
        return str(value).lower()
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value
