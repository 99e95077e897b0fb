"""The gates on candidates and lists. Each shows its table to the audits as the view `listed`."""

from slatehouse.expectations.collapse import NO_COLLAPSE
from slatehouse.expectations.evidence import Evidence
from slatehouse.expectations.rule import Offenders, ReleaseRule, Rule, Suite, audit
from slatehouse.expectations.structure import structure_rules
from slatehouse.lake.tables.release import (
    CANDIDATES,
    FALLBACK_RECOMMENDATIONS,
    FILTER_COUNTS,
    RECOMMENDATIONS,
    SHORT_LISTS,
    SIMILAR_ITEMS,
)

_ITEM_RULES: tuple[ReleaseRule, ...] = (
    Rule(
        "items_are_known",
        "Every item was in the catalogue or the logs before the cutoff.",
        audit("lists/unknown_items"),
    ),
    Rule(
        "items_are_published",
        "No item is published at or after the cutoff.",
        audit("lists/unpublished_items"),
    ),
    Rule(
        "items_are_allowed",
        "No item is unlisted, blocked, expired, too old, or barred by region or minimum age.",
        audit("lists/withheld_items"),
    ),
)
_UNSEEN: ReleaseRule = Rule(
    "items_are_unseen",
    "No user is offered an item that they engaged with or dismissed, unless the filters allow it.",
    audit("lists/seen_items"),
)


def _repeated_items(evidence: Evidence) -> Offenders:
    if evidence.database.may_repeat("listed", ("owner_id", "item_id")):
        return evidence.audit("lists/repeated_items")
    return Offenders.of([])


_UNREPEATED: ReleaseRule = Rule(
    "items_are_not_repeated", "No list holds an item twice.", _repeated_items
)

CANDIDATES_SUITE = Suite(
    CANDIDATES.name,
    (*structure_rules(CANDIDATES, FILTER_COUNTS), *_ITEM_RULES, _UNSEEN),
    tables=(CANDIDATES, FILTER_COUNTS),
    views={"listed": "select user_id as owner_id, user_id, item_id from candidates"},
)

RECOMMENDATIONS_SUITE = Suite(
    RECOMMENDATIONS.name,
    (
        *structure_rules(RECOMMENDATIONS, SHORT_LISTS),
        *_ITEM_RULES,
        _UNSEEN,
        _UNREPEATED,
        Rule(
            "short_lists_have_reasons",
            "The fallback list, and that of each user who is not dormant, has ranks 1 to "
            "lists.size or a reason in short_lists.",
            audit("lists/unexplained_lengths"),
        ),
        Rule(
            "propensities_are_chances",
            "Every propensity is above 0 and at most 1.",
            audit("lists/impossible_propensities"),
        ),
        NO_COLLAPSE,
    ),
    tables=(RECOMMENDATIONS, SHORT_LISTS, FALLBACK_RECOMMENDATIONS),
    views={"listed": "select user_id as owner_id, user_id, item_id from recommendations"},
    waits_for=(FALLBACK_RECOMMENDATIONS.name,),
)

FALLBACK_SUITE = Suite(
    FALLBACK_RECOMMENDATIONS.name,
    (*structure_rules(FALLBACK_RECOMMENDATIONS), *_ITEM_RULES, _UNREPEATED),
    tables=(FALLBACK_RECOMMENDATIONS,),
    views={
        "listed": "select null::varchar as owner_id, owner_id as user_id, item_id"
        " from fallback_recommendations"
    },
)

SIMILAR_ITEMS_SUITE = Suite(
    SIMILAR_ITEMS.name,
    (*structure_rules(SIMILAR_ITEMS), *_ITEM_RULES, _UNREPEATED),
    tables=(SIMILAR_ITEMS,),
    views={
        "listed": "select item_id as owner_id, null::varchar as user_id, similar_item_id as item_id"
        " from similar_items"
    },
)
