"""Writes a new project's `slatehouse.toml`, with each setting's description as a comment."""

import json
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

import tomlkit
from pydantic import BaseModel

from slatehouse.config.settings import Settings

_WIDTH = 98
# Shown, commented out at their defaults, even when they are not set.
_ALWAYS_SHOWN = {
    "attribution": ("window_minutes",),
    "ranker": ("item_columns",),
    "lists": ("size",),
    "exploration": ("share",),
    "evaluation": ("horizon_days",),
}


def render_settings(settings: Settings, unmapped: Mapping[str, Sequence[str]]) -> str:
    """`unmapped` has, for each input, the required columns that the user has yet to name."""
    chosen: dict[str, Any] = {"timezone": settings.timezone}
    chosen |= settings.model_dump(mode="json", exclude_unset=True)
    lines = ["# Settings of a slatehouse project. Those left out keep their defaults."]
    sections = {name: value for name, value in settings if isinstance(value, BaseModel)}
    for name in (name for name in chosen if name not in sections):
        lines += ["", *_setting(settings, name, chosen[name])]
    for name, section in sections.items():
        values = {key: value for key, value in chosen.get(name, {}).items() if value is not None}
        defaults = [key for key in _ALWAYS_SHOWN.get(name, ()) if key not in values]
        if not values and not defaults:
            continue
        lines += ["", f"[{name}]"]
        for key, value in values.items():
            lines += _setting(section, key, value)
        for key in defaults:
            lines += _setting(section, key, getattr(section, key), prefix="# ")
        if missing := unmapped.get(name):
            lines.append(f"# Still to be named in `columns`: {', '.join(missing)}.")
        if name == "events" and "types" not in values:
            lines += _setting(section, "types", {"rating": {"min_value": 4}}, prefix="# ")
    return "\n".join(lines) + "\n"


def _setting(section: BaseModel, key: str, value: Any, prefix: str = "") -> list[str]:
    description = type(section).model_fields[key].description or ""
    comment = [f"# {line}" for line in textwrap.wrap(description, _WIDTH)]
    return [*comment, f"{prefix}{key} = {_inline(value)}"]


def _inline(value: Any) -> str:
    if isinstance(value, Mapping):
        pairs = (f"{tomlkit.key(key).as_string()} = {_inline(v)}" for key, v in value.items())
        return f"{{ {', '.join(pairs)} }}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_inline, value))}]"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
