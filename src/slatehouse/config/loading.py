"""Reads `slatehouse.toml`, applies overrides and words the errors."""

import difflib
import tomllib
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from slatehouse.config.settings import Settings
from slatehouse.errors import UserError

SETTINGS_FILE = "slatehouse.toml"


def load_settings(path: Path, overrides: Sequence[str] = ()) -> Settings:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        raise UserError(
            f"There is no {SETTINGS_FILE} in {path.parent.resolve()}. "
            "Make a project with `slatehouse init`, or name one with --project."
        ) from None
    except (tomllib.TOMLDecodeError, UnicodeDecodeError) as error:
        raise UserError(f"{path} is not valid TOML: {error}") from None
    assign(values, parse_overrides(overrides))
    return validate(values)


def with_overrides(settings: Settings, overrides: Mapping[str, Any]) -> Settings:
    """A copy of `settings` with values replaced by dotted key, such as `lists.size`."""
    values = settings.model_dump(exclude_unset=True)
    assign(values, overrides)
    return validate(values)


def parse_overrides(overrides: Sequence[str]) -> dict[str, Any]:
    """Read each `section.key=value`. A value that is not TOML is text."""
    parsed = {}
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals:
            raise UserError(f"--set takes section.key=value, not {override!r}.")
        try:
            parsed[key.strip()] = tomllib.loads(f"value = {text}")["value"]
        except tomllib.TOMLDecodeError:
            parsed[key.strip()] = text
    return parsed


def assign(values: MutableMapping[str, Any], overrides: Mapping[str, Any]) -> None:
    for key, value in overrides.items():
        *sections, name = key.split(".")
        table = values
        for section in sections:
            table = table.setdefault(section, {})
            if not isinstance(table, MutableMapping):
                raise UserError(f"Cannot set {key}: {section} is a value, not a section.")
        table[name] = value


def validate(values: Mapping[str, Any]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise UserError("\n".join(map(_describe, error.errors()))) from None


def _describe(error: ErrorDetails) -> str:
    key = ".".join(map(str, error["loc"]))
    if error["type"] != "extra_forbidden":
        return f"Setting {key}: {error['msg'].removeprefix('Value error, ')}."
    if isinstance(error["input"], Mapping) and error["input"]:
        key += f".{next(iter(error['input']))}"
    known = list(_keys(Settings, key.split(".")))
    near = difflib.get_close_matches(key, known, n=1) or [
        other for other in known if other.endswith(f".{key.rpartition('.')[2]}")
    ]
    return f"Unknown setting {key}." + (f" Did you mean {near[0]}?" if near else "")


def _keys(section: type[BaseModel], path: Sequence[str], prefix: str = "") -> Iterator[str]:
    """Where users name the sections, as they do experiments, only the one on `path` counts."""
    for name, field in section.model_fields.items():
        *_, entry = (object, *get_args(field.annotation))
        if isinstance(field.default, BaseModel):
            yield from _keys(type(field.default), path[1:], f"{prefix}{name}.")
        elif path[2:] and path[0] == name and hasattr(entry, "model_fields"):
            yield from _keys(entry, path[2:], f"{prefix}{name}.{path[1]}.")
        else:
            yield prefix + name
