"""The cleaned inputs. Columns beyond those declared are kept."""

from slatehouse.lake.table import ITEM_ID, USER_ID, Column, Scope, Table

_VISITOR = Column("user_id", "varchar", "The user; null for an anonymous visitor.")
_VERSION = (
    Column("updated_at", "timestamptz", "When the source says that this version was made."),
    Column("known_from", "timestamptz", "Later cutoffs know this version; null if all do."),
)

IMPRESSIONS = Table(
    "impressions",
    "An item shown to a user.",
    Scope.LAKE,
    (
        _VISITOR,
        ITEM_ID,
        Column("shown_at", "timestamptz", "When it was shown.", is_required=True),
        Column("slate_id", "varchar", "Items shown together share it.", is_required=True),
        Column("position", "integer", "Its place in the slate; 1 is first."),
        Column("clicked", "boolean", "The user chose it.", is_required=True),
        Column("clicked_at", "timestamptz", "When; set exactly where `clicked` is."),
        Column("dismissed", "boolean", "The user rejected it.", is_required=True),
        Column("dismissed_at", "timestamptz", "When; set exactly where `dismissed` is."),
        Column("viewed", "boolean", "It came on screen; null if unknown."),
        Column("propensity", "double", "Chance of this item at this position."),
        Column("is_random", "boolean", "The item was drawn by lottery."),
        Column("is_shuffled", "boolean", "The order was drawn by lottery."),
        Column("policy", "varchar", "What chose the slate."),
        Column("surface", "varchar", "Where it was shown."),
        Column("media_type", "varchar", "How it was shown."),
        Column("slot_size", "varchar", "How large it was shown."),
        Column("experiment", "varchar", "The experiment that it was part of."),
        Column("variant", "varchar", "The arm of that experiment."),
        Column("team", "varchar", "The ranker that picked it, when interleaving."),
    ),
)

EVENTS = Table(
    "events",
    "Something a user did.",
    Scope.LAKE,
    (
        _VISITOR,
        ITEM_ID,
        Column("event_at", "timestamptz", "When it happened.", is_required=True),
        Column("event_type", "varchar", "What kind of thing it was."),
        Column("value", "double", "A rating, an amount or a duration."),
        Column("slate_id", "varchar", "The slate that it came from."),
        Column("meaning", "varchar", "`engagement`, `dismissal` or `nothing`.", is_required=True),
        Column("weight", "double", "Strength of an engagement; a click is 1.", is_required=True),
    ),
)

ITEMS = Table(
    "items",
    "A version of an item.",
    Scope.LAKE,
    (
        ITEM_ID,
        Column("title", "varchar", "Its title."),
        Column("text", "varchar", "Its description or body."),
        Column("category", "varchar", "Its category."),
        Column("published_at", "timestamptz", "It is not recommended before this."),
        Column("expires_at", "timestamptz", "It is not recommended from then on."),
        Column("quality", "double", "The team's own score; higher is better."),
        Column("regions", "varchar[]", "Where it may be recommended; null for everywhere."),
        Column("min_age", "integer", "The youngest user who may be recommended it."),
        Column("blocked", "boolean", "It is not recommended."),
        Column("embedding", "float[]", "The team's own content vector."),
        Column("is_listed", "boolean", "False once the catalogue drops it.", is_required=True),
        *_VERSION,
    ),
    key=("item_id", "known_from"),
)

USERS = Table(
    "users",
    "A version of a user.",
    Scope.LAKE,
    (
        USER_ID,
        Column("region", "varchar", "Matched against an item's `regions`, in any letter case."),
        Column("age", "integer", "In years."),
        Column("cluster_id", "varchar", "A group such as a household."),
        *_VERSION,
    ),
    key=("user_id", "known_from"),
)

INPUTS = (IMPRESSIONS, EVENTS, ITEMS, USERS)

REJECTED_ROWS = Table(
    "rejected_rows",
    "An input row that could not be used.",
    Scope.LAKE,
    (
        Column("file", "varchar", "The file that held it.", is_required=True),
        Column("reason", "varchar", "What is wrong with it.", is_required=True),
        Column("row", "varchar", "The row as read."),
    ),
)
