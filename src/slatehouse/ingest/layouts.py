"""Layouts of well-known logs. `sql/ingest/layouts/` flattens each into our columns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from slatehouse.config.inputs import Input
from slatehouse.errors import UserError
from slatehouse.lake.table import Table


@dataclass(frozen=True)
class Reader:
    pattern: str
    """Where this input's files are in the data set's folder."""
    fixed_names: tuple[str, ...] = ()
    """The columns of a file with no header."""
    optional: tuple[str, ...] = ()
    """Columns that the query reads and a file may lack."""
    owns_file: bool = True
    """False if another input reads the same file, and so reports its unreadable lines."""


@dataclass(frozen=True)
class Layout:
    readers: Mapping[str, Reader]
    settings: Mapping[str, Any] = field(default_factory=dict)
    """What `init` writes besides the paths."""
    item_features: tuple[str, ...] | None = ()
    """Item columns that are known before showing. None stands for all the numeric ones."""


_METARANK_FILES = "**/*.{json,jsonl,json.gz,jsonl.gz}"
_METARANK_KEYS = ("id", "user", "item", "items", "ranking", "type", "fields", "timestamp")
_METARANK_SHARED = Reader(_METARANK_FILES, optional=_METARANK_KEYS, owns_file=False)
_MIND_BEHAVIOURS = ("impression_id", "user_id", "time", "history", "impressions")
_MIND_NEWS = (
    *("news_id", "category", "subcategory", "title", "abstract", "url"),
    *("title_entities", "abstract_entities"),
)

LAYOUTS = {
    "metarank": Layout(
        {
            "impressions": Reader(_METARANK_FILES, optional=_METARANK_KEYS),
            "events": _METARANK_SHARED,
            "items": _METARANK_SHARED,
            "users": _METARANK_SHARED,
        },
        settings={"items.deltas": True},
        item_features=None,
    ),
    "kuairand": Layout(
        {
            "impressions": Reader("**/log_*.{csv,csv.gz}"),
            "items": Reader("**/video_features_basic*.{csv,csv.gz}"),
            "users": Reader("**/user_features*.{csv,csv.gz}"),
        },
        settings={"impressions.slate": "day"},
        item_features=("video_duration", "author_id", "video_type", "upload_type"),
    ),
    "obd": Layout(
        {
            "impressions": Reader("**/{all,men,women}.{csv,csv.gz}"),
            "items": Reader("**/item_context.{csv,csv.gz}"),
        },
        item_features=tuple(f"item_feature_{number}" for number in range(4)),
    ),
    "mind": Layout(
        {
            "impressions": Reader("**/behaviors.{tsv,tsv.gz}", _MIND_BEHAVIOURS),
            "events": Reader("**/behaviors.{tsv,tsv.gz}", _MIND_BEHAVIOURS, owns_file=False),
            "items": Reader("**/news.{tsv,tsv.gz}", _MIND_NEWS),
        },
        item_features=("subcategory",),
    ),
    "ebnerd": Layout(
        {
            "impressions": Reader("**/behaviors.parquet"),
            "events": Reader("**/history.parquet"),
            "items": Reader("**/articles.parquet", optional=("subtitle", "body")),
        }
    ),
    "movielens": Layout(
        {"events": Reader("**/ratings.{csv,csv.gz}"), "items": Reader("**/movies.{csv,csv.gz}")}
    ),
}


def reader_for(table: Table, spec: Input) -> Reader | None:
    if spec.format is None:
        return None
    if table.name not in LAYOUTS[spec.format].readers:
        raise UserError(f"Setting {table.name}.format: {spec.format} has no {table.name}.")
    return LAYOUTS[spec.format].readers[table.name]
