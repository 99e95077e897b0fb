"""Which of a file's columns is which of ours."""

import difflib
import re
from collections.abc import Iterable, Mapping, Sequence

from slatehouse.errors import UserError
from slatehouse.lake.table import Column, Table

REQUIRED = {
    "impressions": ("user_id", "item_id", "shown_at"),
    "events": ("user_id", "item_id", "event_at"),
    "items": ("item_id",),
    "users": ("user_id",),
}
TIME_COLUMN = {"impressions": "shown_at", "events": "event_at"}
_DERIVED = {"meaning", "weight", "is_listed", "known_from"}

_TIMES = "timestamp ts time datetime event_time event_timestamp event_ts time_ms created_at date"
# What other people call our columns, likeliest first. `init` proposes these; a run never does.
SYNONYMS = {
    "user_id": "user uid customer_id visitor_id member_id account_id reader_id client_id"
    " customer visitor member reader viewer_id viewer profile_id",
    "item_id": "item iid product_id article_id video_id movie_id content_id track_id story_id"
    " listing_id news_id doc_id sku product article video movie story asin",
    "shown_at": f"impression_time impression_ts shown served_at displayed_at event_at {_TIMES}",
    "event_at": f"occurred_at clicked_at purchased_at rated_at {_TIMES}",
    "clicked": "click is_click is_clicked was_clicked did_click has_click label",
    "clicked_at": "click_time click_ts click_timestamp",
    "slate_id": "request_id ranking_id impression_id list_id page_view_id req_id slate request",
    "position": "pos rank slot slot_index",
    "dismissed": "is_dismissed dismiss hidden not_interested",
    "viewed": "is_viewed in_view visible viewable",
    "propensity": "propensity_score pscore",
    "surface": "placement widget module page_type",
    "event_type": "event action type event_name action_type interaction_type behavior",
    "value": "rating stars amount dwell_seconds watch_seconds",
    "title": "name headline product_name item_name",
    "text": "description body abstract summary content overview",
    "category": "genre genres section topic department",
    "published_at": "published publish_time published_time publish_date pub_date release_date"
    " created_at",
    "expires_at": "expires expiry expiry_date valid_until",
    "updated_at": "updated modified_at last_modified",
    "embedding": "vector",
    "region": "country country_code",
    "cluster_id": "household_id household",
}


def squash(name: str) -> str:
    """A name without letter case or punctuation, so that `User ID` and `userId` are `user_id`."""
    return re.sub(r"[\W_]+", "", name).casefold() or name


def input_columns(table: Table) -> list[Column]:
    return [column for column in table.columns if column.name not in _DERIVED]


def familiar_names(table: Table, mapping: Mapping[str, str]) -> set[str]:
    """Squashed names that mark a line as the header."""
    ours = [column.name for column in input_columns(table)]
    others = [other for name in ours for other in SYNONYMS.get(name, "").split()]
    return set(map(squash, [*ours, *others, *mapping.values()]))


def check_mapping(table: Table, mapping: Mapping[str, str]) -> None:
    ours = [column.name for column in input_columns(table)]
    for name, theirs in mapping.items():
        if name not in ours:
            near = difflib.get_close_matches(name, ours, n=1)
            hint = f"Did you mean {near[0]}?" if near else f"Ours are {', '.join(ours)}."
            if theirs in ours:
                hint = f"Our name goes first: {theirs} = {name!r}."
            raise UserError(f"Unknown setting {table.name}.columns.{name}. {hint}")


def match_columns(
    table: Table, present: Sequence[str], mapping: Mapping[str, str], earlier: Mapping[str, str]
) -> dict[str, str]:
    """Our name = the file's, for those of ours that it has.

    A file that lacks a mapped column keeps its `earlier` match, so that the mapping can follow
    a source that renames a column.
    """
    by_squashed = {squash(name): name for name in reversed(present)}

    def find(name: str) -> str | None:
        return name if name in present else by_squashed.get(squash(name))

    taken = {find(theirs) for theirs in mapping.values()}
    matched = {}
    for ours in (column.name for column in input_columns(table)):
        theirs = None
        if ours in mapping:
            theirs = find(mapping[ours]) or find(earlier.get(ours, ours))
        elif find(ours) not in taken:
            theirs = find(ours)
        if theirs is None and ours in REQUIRED[table.name] and ours in earlier:
            theirs = find(earlier[ours])
        if theirs is not None:
            matched[ours] = theirs
    return matched


def propose_mapping(table: Table, present: Sequence[str]) -> dict[str, str]:
    """Our name = the file's, for those of ours that it seems to have under another name."""
    matched = match_columns(table, present, {}, {})
    free = {squash(name): name for name in present if name not in matched.values()}
    proposed = {}
    for ours in (column.name for column in input_columns(table) if column.name not in matched):
        others = SYNONYMS.get(ours, "").split()
        if (ours,) == REQUIRED[table.name]:
            others.append("id")
        if found := next((other for other in map(squash, others) if other in free), None):
            proposed[ours] = free.pop(found)
    return proposed


def further_columns(table: Table, present: Sequence[str], used: Iterable[str]) -> dict[str, str]:
    """Name in the lake = name in the file, for the columns that are not ours."""
    reserved = {column.name for column in table.columns}
    return {
        f"source_{name}" if name.lower() in reserved or name.startswith("__") else name: name
        for name in sorted(set(present) - set(used))
    }


def describe_missing(table: Table, missing: Sequence[str], present: Sequence[str]) -> str:
    example = propose_mapping(table, present).get(missing[0], "its name")
    return (
        f"has no column for {', '.join(missing)}. Its columns are "
        f"{', '.join(map(repr, present[:40]))}. Say which is which under [{table.name}], as in "
        f"columns = {{ {missing[0]} = {example!r} }}."
    )
