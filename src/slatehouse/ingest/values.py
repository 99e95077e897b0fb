"""SQL expressions that read a source column as one of our types. What cannot be read is null."""

import re
from dataclasses import dataclass

from slatehouse.lake.database import quote_text
from slatehouse.lake.table import Column

MAX_ID_BYTES = 1000
MAX_TEXT_BYTES = 1_000_000

_INTEGER = re.compile(r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER")
_FRACTION = re.compile(r"FLOAT|DOUBLE|DECIMAL\(.*\)")
_BLANK_WORDS = "('', 'null', 'none', 'nan', 'nat', 'na', 'n/a', '#n/a', '\\n')"
_LIST_ENTRY = r"""[^\s,;|\[\]"']([^,;|\[\]"']*[^\s,;|\[\]"'])?"""
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %H:%M:%S.%f", " %I:%M %p", " %I:%M:%S %p")
_NAMED_MONTHS = ("%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y", "%d-%b-%Y", "%a %d %b %Y")
# A date such as 01/02/2024, whose first two numbers are its day and month in either order.
NUMERIC_DATE = r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})\b"


@dataclass(frozen=True)
class Reading:
    value: str
    is_given: str
    """True where the source holds something, so that a null value means it was unreadable."""
    expected: str


def is_number(source_type: str) -> bool:
    return bool(_INTEGER.fullmatch(source_type) or _FRACTION.fullmatch(source_type))


def read_column(column: Column, source: str, source_type: str, day_first: bool | None) -> Reading:
    text = f"trim({source}::varchar)"
    is_given = f"lower({text}) not in {_BLANK_WORDS}"
    if _FRACTION.fullmatch(source_type):
        is_given = f"not isnan({source}::double)"
    elif source_type != "VARCHAR":
        is_given = f"{source} is not null"
    number = f"{source}::double" if is_number(source_type) else _number(text)

    match column.type:
        case "varchar":
            return _text(column, source, source_type)
        case "timestamptz":
            value = _time(source, source_type, day_first)
            expected = "a time such as 2024-03-01T10:00:00Z, or epoch seconds or milliseconds"
        case "boolean":
            value = f"case when {number} >= 1 then true when {number} = 0 then false end"
            if source_type == "BOOLEAN":
                value = source
            elif not is_number(source_type):
                value = f"coalesce(try_cast({text} as boolean), {value})"
            expected = "true or false, yes or no, 1 or 0"
        case "integer":
            value = f"case when {number} = floor({number}) then try_cast({number} as integer) end"
            expected = "a whole number"
        case "double":
            # An infinite propensity is let in, as any other outside (0, 1] is: a gate judges it.
            is_sound = "not isnan" if column.name == "propensity" else "isfinite"
            value, expected = f"case when {is_sound}({number}) then {number} end", "a number"
        case "varchar[]":
            parts = f"regexp_extract_all({text}, {quote_text(_LIST_ENTRY)})"
            return Reading(f"nullif({parts}, [])", "false", "a list")
        case _:
            listed = f"'[' || regexp_replace(trim({text}, '[]{{}} '), '[\\s,;|]+', ',', 'g') || ']'"
            vector = f"try_cast({source if source_type.endswith(']') else listed} as float[])"
            is_sound = f"list_bool_and(list_transform({vector}, lambda x: isfinite(x) is true))"
            value, expected = f"case when {is_sound} then {vector} end", "a list of numbers"
            is_given += f" and len({vector}) is distinct from 0"
    return Reading(value, is_given, expected)


def as_text(source: str, source_type: str) -> str:
    if _FRACTION.fullmatch(source_type):
        # Data frames store whole numbers as floats once one is missing.
        whole = f"case when {source} = floor({source}) then try_cast({source} as hugeint) end"
        return f"coalesce(({whole})::varchar, nullif({source}::varchar, 'nan'))"
    if source_type.endswith("]"):
        return f"array_to_string({source}, ', ')"
    return f"{source}::varchar"


def _text(column: Column, source: str, source_type: str) -> Reading:
    text, limit = as_text(source, source_type), MAX_ID_BYTES
    if not column.name.endswith("_id"):
        text, limit = f"nfc_normalize(trim(replace({text}, chr(160), ' ')))", MAX_TEXT_BYTES
    is_sound, expected = f"strlen({text}) between 1 and {limit}", f"text of at most {limit:,} bytes"
    if column.name.endswith("_id") and source_type in ("FLOAT", "DOUBLE"):
        is_sound = f"abs({source}) < {2**24 if source_type == 'FLOAT' else 2**53}"
        expected = "exact: it was stored as a float, which loses digits"
    return Reading(f"case when {is_sound} then {text} end", f"{text} != ''", expected)


def _number(text: str) -> str:
    # A comma is a decimal mark unless it could be a thousands separator, as in 1,234.
    has_decimal_comma = f"not regexp_full_match({text}, '[-+]?[1-9]\\d{{0,2}},\\d{{3}}')"
    with_point = (
        f"case when {has_decimal_comma} then try_cast(replace({text}, ',', '.') as double) end"
    )
    return f"coalesce(try_cast({text} as double), {with_point})"


def _time(source: str, source_type: str, day_first: bool | None) -> str:
    if source_type.startswith(("TIMESTAMP", "DATE")):
        return f"case when isfinite({source}) then try_cast({source} as timestamptz) end"
    text = f"trim({as_text(source, source_type)})"
    compact = f"try_strptime({text}, ['%Y%m%d', '%Y%m%d%H%M%S'])::timestamptz"
    number = source if is_number(source_type) else f"try_cast({text} as decimal(27, 6))"
    size = f"abs({number}::double)"
    # The units cannot be confused for times between 1973 and 2500. Smaller numbers are years,
    # spreadsheet serials or counters, and the two gaps hold 20240301 and 20240301100000.
    from_number = f"""case
        when {size} between 1.9e7 and 2.2e7 or {size} between 1.9e13 and 2.2e13 then {compact}
        when {size} < 1e5 then null
        when {size} < 1e11 then {_from_microseconds(f"{number}::double * 1e6")}
        when {size} < 1e14 then {_from_microseconds(f"{number}::double * 1e3")}
        when {size} < 1e17 then {_from_microseconds(number)}
        when {size} < 9e18 then {_from_microseconds(f"{number}::bigint // 1000")}
    end"""
    if is_number(source_type):
        return f"try({from_number})"

    # DuckDB's cast would take 01/02/24 for the year 1, so it sees only years of four digits.
    iso = f"case when {text} similar to '\\d{{4}}[-/].*' then try_cast({text} as timestamptz) end"
    tidy = f"regexp_replace(upper({text}), '[\\s,\\x{{202f}}]+', ' ', 'g')"
    tidy = f"regexp_replace({tidy}, '(\\d)T(\\d)', '\\1 \\2')"
    tidy = f"regexp_replace({tidy}, ' ?(Z|UTC|GMT)$', '+00')"
    tidy = f"regexp_replace({tidy}, ' ([-+][\\d:]+)$', '\\1')"
    tidy = f"regexp_replace({tidy}, '^(\\d{{4}})[./](\\d\\d?)[./]', '\\1-\\2-')"
    if day_first is not None:
        year_first = "\\3-\\2-\\1" if day_first else "\\3-\\1-\\2"
        tidy = f"regexp_replace({tidy}, '{NUMERIC_DATE}', '{year_first}')"
    formats = [day + clock for day in ("%Y-%m-%d", *_NAMED_MONTHS) for clock in _CLOCKS]
    local = f"try_strptime({tidy}, [{', '.join(map(quote_text, formats))}])::timestamptz"
    zoned_formats = [quote_text(f"{form}%z") for form in formats if "%H" in form]
    zoned = f"try_strptime({tidy}, [{', '.join(zoned_formats)}])"
    has_full_year = f"regexp_matches({text}, '\\d{{4}}[-/.]\\d|[-/., ]\\d{{4}}\\b')"
    spelt = f"case when {has_full_year} then coalesce({local}, {zoned}) end"
    return f"coalesce({iso}, try({from_number}), {spelt})"


def _from_microseconds(number: str) -> str:
    return f"make_timestamptz(({number})::bigint)"
