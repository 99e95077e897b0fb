"""Whether the randomisation held. If it did not, no effect is shown."""

from scipy import stats

from slatehouse.experiments.trial import Note, Trial

# Strict, because the check is repeated every night and a failure voids the experiment.
SAMPLE_RATIO_ALPHA = 0.001
MAX_MIXED_SHARE = 0.01


def check_randomisation(trial: Trial) -> list[Note]:
    if trial.arms.is_empty():
        return []
    if trial.slot_leads is not None:
        more, fewer = int((trial.slot_leads > 0).sum()), int((trial.slot_leads < 0).sum())
        found = f"{more:,} units saw more of the variant's items and {fewer:,} more of control's"
        return [_sample_ratio([more, fewer], [0.5, 0.5], found)]
    counts = [int(trial.is_in(arm).sum()) for arm in trial.shares]
    found = ", ".join(
        f"{count:,} in {arm} ({share:.0%} planned)"
        for (arm, share), count in zip(trial.shares.items(), counts, strict=True)
    )
    return [_sample_ratio(counts, list(trial.shares.values()), found), _both_arms(trial)]


def _sample_ratio(counts: list[int], shares: list[float], found: str) -> Note:
    expected = [share * sum(counts) for share in shares]
    p_value = stats.chisquare(counts, expected).pvalue if any(counts) else 1
    if p_value >= SAMPLE_RATIO_ALPHA:
        return Note("sample_ratio", "ok", f"Sample ratio as planned: {found}; p = {p_value:.2g}.")
    return Note(
        "sample_ratio",
        "failed",
        f"Sample ratio mismatch: {found}; p = {p_value:.2g}. An arm is losing units or logs, "
        "or the planned weights are wrong.",
    )


def _both_arms(trial: Trial) -> Note:
    mixed = trial.arms.null_count()
    if not mixed:
        return Note("both_arms", "ok", "No unit was seen in more than one arm.")
    share = mixed / len(trial.arms)
    found = f"Units seen in more than one arm: {mixed:,} ({share:.1%})."
    if share <= MAX_MIXED_SHARE:
        return Note("both_arms", "warning", f"{found} They are left out.")
    cause = "Look for an edit to the variants or weights, or a cache shared between users."
    return Note("both_arms", "failed", f"{found} {cause}")
