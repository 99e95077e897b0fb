"""The tables that a release stages, and publishes once its gates pass."""

from slatehouse.lake.table import ITEM_ID, USER_ID, Column, Scope, Table

_RANK = Column("rank", "integer", "Place in the list, from 1.", is_required=True)
_SCORE = Column("score", "double", "The scorer's value; higher is better.", is_required=True)
_SOURCE = Column("source", "varchar", "The first source that proposed it.", is_required=True)

RANKER_POOL = Table(
    "ranker_pool",
    "An item shown in a slate in which something was chosen or dismissed.",
    Scope.RELEASE,
    (
        Column("slate_id", "varchar", "The slate.", is_required=True),
        Column("user_id", "varchar", "The user; null for an anonymous visitor."),
        ITEM_ID,
        Column("shown_at", "timestamptz", "When it was first shown there.", is_required=True),
        Column("position", "integer", "Its place in the slate; 1 is first."),
        Column("label", "integer", "1 if chosen, else 0.", is_required=True),
        Column("label_kind", "varchar", "`clicked`, `ignored` or `dismissed`.", is_required=True),
        Column("weight", "double", "More for dismissals, less for heavy users.", is_required=True),
    ),
    key=("slate_id", "item_id"),
)

RETRIEVAL_POOL = Table(
    "retrieval_pool",
    "An item that a user engaged with in the training window and did not dismiss.",
    Scope.RELEASE,
    (
        USER_ID,
        ITEM_ID,
        Column("engaged_at", "timestamptz", "The newest engagement."),
        Column("label_kind", "varchar", "`engaged`; a sampled negative would be `sampled`.", True),
        Column("weight", "double", "Confidence, by event type and recency.", is_required=True),
    ),
    key=("user_id", "item_id"),
)

CANDIDATES = Table(
    "candidates",
    "An item proposed for a user that passed every filter.",
    Scope.RELEASE,
    (
        USER_ID,
        ITEM_ID,
        Column("sources", "varchar", "All that proposed it, joined by commas.", is_required=True),
    ),
    key=("user_id", "item_id"),
)

FILTER_COUNTS = Table(
    "filter_counts",
    "How much a filter removed. A pair counts under the first filter that it fails.",
    Scope.RELEASE,
    (
        Column("filter", "varchar", "The filter.", is_required=True),
        Column("removed", "bigint", "Pairs of a listed user and an item.", is_required=True),
    ),
    key=("filter",),
)

RECOMMENDATIONS = Table(
    "recommendations",
    "A slot in the list of a user who is not dormant.",
    Scope.RELEASE,
    (
        USER_ID,
        _RANK,
        ITEM_ID,
        _SCORE,
        _SOURCE,
        Column("is_random", "boolean", "The item was drawn by lottery.", is_required=True),
        Column("is_shuffled", "boolean", "The order was drawn by lottery.", is_required=True),
        Column("propensity", "double", "Chance of this item at this rank.", is_required=True),
        Column("is_propensity_estimated", "boolean", "It comes from sampling.", is_required=True),
        Column("policy", "varchar", "Names the settings behind the list.", is_required=True),
        Column("experiment", "varchar", "The experiment that the user is in."),
        Column("variant", "varchar", "The user's arm."),
        Column("team", "varchar", "The ranker that picked it, when interleaving."),
    ),
    key=("user_id", "rank"),
)

FALLBACK_RECOMMENDATIONS = Table(
    "fallback_recommendations",
    "A slot in the list for unknown users.",
    Scope.RELEASE,
    (_RANK, ITEM_ID, _SCORE, _SOURCE),
    key=("rank",),
)

SHORT_LISTS = Table(
    "short_lists",
    "A user whose list is shorter than `lists.size`.",
    Scope.RELEASE,
    (
        Column("user_id", "varchar", "The user; null for the fallback list."),
        Column("length", "integer", "Items in the list.", is_required=True),
        Column("reason", "varchar", "Why there are no more.", is_required=True),
    ),
    key=("user_id",),
)

SIMILAR_ITEMS = Table(
    "similar_items",
    "A neighbour of an item, by content and by who engages with it.",
    Scope.RELEASE,
    (
        ITEM_ID,
        _RANK,
        Column("similar_item_id", "varchar", "A neighbour that anyone may be shown.", True),
        _SCORE,
    ),
    key=("item_id", "rank"),
)
