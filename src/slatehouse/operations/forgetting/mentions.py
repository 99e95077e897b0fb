"""Finds ids in free text, such as a gate's sample or an error message."""

import html
import json
import re
from collections.abc import Iterable


def pattern_of(user_ids: Iterable[str]) -> re.Pattern[str]:
    """Matches an id that is not part of a longer word, however it was escaped on the way."""
    forms = set(user_ids)
    forms |= {repr(form)[1:-1] for form in forms} | {html.escape(form) for form in forms}
    # A sample is JSON inside a message, which is itself stored as JSON.
    for _ in range(2):
        forms |= {
            json.dumps(form, ensure_ascii=is_ascii)[1:-1]
            for form in forms
            for is_ascii in (True, False)
        }
    alternatives = "|".join(map(re.escape, sorted(forms)))
    return re.compile(rf"(?:(?<![^\W_])|(?<=\\[nt]))(?:{alternatives})(?![^\W_])")
