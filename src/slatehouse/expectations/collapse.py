"""The gate against lists that have lost most of their variety."""

from slatehouse.expectations.evidence import ReleaseEvidence
from slatehouse.expectations.rule import Offenders, ReleaseRule, Rule
from slatehouse.lake.store import LIVE_TABLE
from slatehouse.lake.tables.release import RECOMMENDATIONS

MIN_USERS = 30


def _collapse(evidence: ReleaseEvidence) -> Offenders:
    config, live_file = evidence.settings.alerts, evidence.lake.live_file
    if config.accept_collapse or not live_file.exists():
        return Offenders.of([])
    evidence.database.mount(RECOMMENDATIONS, [live_file], LIVE_TABLE)
    return evidence.audit(
        "lists/collapse", collapse_share=config.collapse_share, min_users=MIN_USERS
    )


NO_COLLAPSE: ReleaseRule = Rule(
    "lists_have_not_collapsed",
    "The lists keep at least alerts.collapse_share of the variety of the live ones.",
    _collapse,
    "Look for a shrunken catalogue or a changed setting. If you mean it, run again with "
    "--set alerts.accept_collapse='your reason'.",
)
