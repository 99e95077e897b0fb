"""What each type of event says about the item."""

import re
import unicodedata

from slatehouse.config.inputs import EventRule, EventsInput
from slatehouse.ingest.columns import squash

_NOTHING = EventRule(meaning="nothing")
# The first pattern to match at the start of a word decides. Undoing comes before doing, so that
# `purchase_refunded` and `remove_from_cart` are not purchases.
_BUILT_IN = {
    r"dismiss|dislike|hide|hidden|hate|block|mute|report|downvote|(thumbs?|vote) ?down"
    r"|not ?interested|reject|spam|negative|swipe left": EventRule(meaning="dismissal"),
    r"refund|return|cancel|charge ?back|remove|delete|abandon|skip|bounce|close|exit|ignore"
    r"|fail|error|complain|un(?!lock|mute)|not?\b|non|impression|shown|served|expos|hover"
    r"|scroll|pause|stop": _NOTHING,
    r"rat(e|ed|ing|ings)\b|stars?\b|review": EventRule(min_value=3.5, dismissal_value=2),
    r"purchas|buy|bought|order|transaction|checkout|subscri|conver": EventRule(
        weight=4, min_value=0
    ),
    r"(add ?to ?)?(cart|basket|wishlist)|like|favou?rite|save|bookmark|share|follow|comment"
    r"|upvote|thumbs? ?up": EventRule(weight=2, min_value=0),
    r"(page)?view|watch|play|listen|read|dwell": EventRule(min_value=5),
}
_OTHERWISE = EventRule(min_value=0)


def rule_for(event_type: str | None, spec: EventsInput) -> tuple[EventRule, bool]:
    """The rule for a type, and whether it is assumed rather than set."""
    written = unicodedata.normalize("NFKC", event_type or "")
    for name, rule in spec.types.items():
        if squash(unicodedata.normalize("NFKC", name)) == squash(written):
            return rule, False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", written).lower()
    matching = (rule for pattern, rule in _BUILT_IN.items() if re.search(rf"\b({pattern})", words))
    return next(matching, _OTHERWISE), True


def describe(rule: EventRule) -> str:
    if rule.meaning != "engagement":
        return rule.meaning
    words = f"engagement of weight {rule.weight:g}"
    if rule.min_value:
        words += f", but nothing if its value is below {rule.min_value:g}"
    if rule.dismissal_value is not None:
        words += f" and dismissal at {rule.dismissal_value:g} or less"
    return words
