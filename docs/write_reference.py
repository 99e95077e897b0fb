"""Writes the reference pages from the code's own descriptions: `make reference`."""

import json
from pathlib import Path
from typing import Literal, get_args, get_origin

import typer
from pydantic import BaseModel
from pydantic_core import to_jsonable_python

from slatehouse.cli.main import app
from slatehouse.config.settings import Settings
from slatehouse.lake.tables import TABLES

FOLDER = Path(__file__).parent / "reference"
NOTICE = "<!-- Written by `make reference`. Edit the descriptions in the code. -->"


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    cells = ([" ".join(cell.split()).replace("|", "\\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def sections_in(annotation):
    """The kinds of section that a field holds, directly or as the values of a table."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [kind for inner in get_args(annotation) for kind in sections_in(inner)]


def settings_blocks(section=Settings, name=""):
    rows, nested = [], []
    for key, field in section.model_fields.items():
        for kind in sections_in(field.annotation):
            suffix = ".NAME" if get_origin(field.annotation) is dict else ""
            nested += settings_blocks(kind, f"{name}.{key}{suffix}".lstrip("."))
        if isinstance(field.default, BaseModel):
            continue
        default = "required" if field.is_required() else "unset"
        if (
            not field.is_required()
            and (value := field.get_default(call_default_factory=True)) is not None
        ):
            default = f"`{json.dumps(to_jsonable_python(value))}`"
        meaning = field.description or ""
        if get_origin(field.annotation) is Literal:
            meaning += f" One of {', '.join(f'`{x}`' for x in get_args(field.annotation))}."
        rows.append([f"`{key}`", default, meaning])
    heading = [f"## `[{name}]`", *filter(None, [section.__doc__])] if name else []
    return [*heading, table(["Key", "Default", "Meaning"], rows), *nested] if rows else nested


def table_blocks():
    for declared in TABLES.values():
        key = f" Key: {', '.join(declared.key)}." if declared.key else ""
        yield f"## `{declared.name}`"
        yield f"{declared.meaning}{key} The bare name shows: {declared.scope.value}."
        columns = [[f"`{c.name}`", c.type, c.meaning] for c in declared.columns]
        yield table(["Column", "Type", "Meaning"], columns)


def command_blocks(command, name):
    for child_name, child in getattr(command, "commands", {}).items():
        yield from command_blocks(child, f"{name} {child_name}")
    if not hasattr(command, "commands"):
        yield f"## `{name}`"
        yield command.help
        parameters = [
            [f"`{'/'.join(p.opts) if p.opts[0].startswith('-') else p.name.upper()}`", p.help or ""]
            for p in command.params
        ]
        yield table(["Argument", "Meaning"], parameters)


def pages():
    blocks = {
        "commands": [
            "# Commands",
            "Exit status: 0 done, 1 a gate blocked or a run failed, 2 bad usage, settings or input."
            " Results go to standard output, and progress to standard error.",
            *command_blocks(typer.main.get_command(app), "slatehouse"),
        ],
        "settings": [
            "# Settings",
            "Set these in `slatehouse.toml`, or for one run with `--set section.key=value`.",
            *settings_blocks(),
        ],
        "tables": ["# Tables", "Each opens with what one row is.", *table_blocks()],
    }
    return {
        FOLDER / f"{name}.md": "\n\n".join([NOTICE, *parts]) + "\n"
        for name, parts in blocks.items()
    }


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for path, text in pages().items():
        path.write_text(text, encoding="utf-8")
