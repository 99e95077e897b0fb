"""The gates on the two training pools."""

from slatehouse.expectations.evidence import Evidence
from slatehouse.expectations.rule import Offenders, Rule, Suite, audit
from slatehouse.expectations.structure import structure_rules
from slatehouse.lake.tables.release import RANKER_POOL, RETRIEVAL_POOL

# These need only the logs, so `slatehouse audit` runs them on anyone's table.
LABEL_RULES: tuple[Rule[Evidence], ...] = (
    Rule(
        "items_were_shown",
        "Every row's item was shown. An item that was never shown is unknown, not a negative.",
        audit("pools/unlogged_rows", is_misplaced=False),
        "Take negatives only from the slate's own impressions.",
    ),
    Rule(
        "rows_are_in_their_own_slate",
        "Every row's item was shown in that slate, to that user.",
        audit("pools/unlogged_rows", is_misplaced=True),
        "Join impressions on slate_id, user_id and item_id together.",
    ),
    Rule(
        "negatives_came_on_screen",
        "No negative is an item that the logs say never came on screen.",
        audit("pools/off_screen_negatives"),
        "Leave out impressions whose `viewed` is false.",
    ),
    Rule(
        "no_sampled_rows",
        "Every label is 1 for `clicked`, or 0 for `ignored` or `dismissed`.",
        audit("pools/sampled_rows"),
        "Keep sampled negatives in the retrieval pool.",
    ),
    Rule(
        "clicks_are_not_negatives",
        "No item that was clicked before the cutoff, and not dismissed, is labelled 0.",
        audit("pools/clicked_negatives"),
        "Label each slate and item once, after joining all of its clicks.",
    ),
    Rule(
        "positives_were_clicked",
        "Every positive has a click in that slate.",
        audit("pools/unclicked_positives"),
        "Check how clicks are attributed to impressions.",
    ),
    Rule(
        "dismissals_outrank_clicks",
        "An item is labelled as dismissed exactly if the user dismissed it, clicked or not.",
        audit("pools/mislabelled_dismissals"),
        "Label a dismissed item 0, even if it was clicked first.",
    ),
    Rule(
        "rows_precede_cutoff",
        "Every row was shown strictly before the cutoff.",
        audit("pools/late_rows"),
        "Keep only impressions with shown_at before the cutoff.",
    ),
    Rule(
        "labels_precede_cutoff",
        "No label rests on a click or a dismissal that came at or after the cutoff.",
        audit("pools/late_labels"),
        "Apply the cutoff to clicked_at as well as to shown_at.",
    ),
)


def _overlap(evidence: Evidence) -> Offenders:
    """Asks evaluation which rows it will score, so that an overlap stops the night beforehand."""
    from slatehouse.evaluation.period import Period

    evaluated = Period(evidence.lake, evidence.cutoff).impressions
    evidence.database.register("evaluated", evaluated.select("slate_id", "item_id", "shown_at"))
    try:
        return evidence.audit("pools/evaluated_rows")
    finally:
        evidence.database.connection.unregister("evaluated")


RANKER_POOL_SUITE = Suite(
    RANKER_POOL.name,
    (
        *structure_rules(RANKER_POOL),
        *LABEL_RULES,
        Rule(
            "negatives_are_settled",
            "No negative was shown so near the cutoff that its click could still have come.",
            audit("pools/unsettled_negatives"),
        ),
        Rule(
            "evaluation_follows_training",
            "No impression that the release is evaluated on is in the pool or before the cutoff.",
            _overlap,
        ),
    ),
    tables=(RANKER_POOL,),
)

RETRIEVAL_POOL_SUITE = Suite(
    RETRIEVAL_POOL.name,
    (
        *structure_rules(RETRIEVAL_POOL),
        Rule(
            "engagements_precede_cutoff",
            "Every row that is not marked as sampled is an engagement from before the cutoff.",
            audit("pools/unengaged_pairs"),
        ),
    ),
    tables=(RETRIEVAL_POOL,),
)
