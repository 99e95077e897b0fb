"""The settings of an experiment's arms, and what a project's experiments may not do."""

import math
from itertools import combinations

from slatehouse.config.experiments import Experiment
from slatehouse.config.lists import Filters
from slatehouse.config.loading import with_overrides
from slatehouse.config.settings import RELEASE_SETTINGS, Settings
from slatehouse.errors import UserError

# All arms share one release: its cutoff, id maps, list size and gates.
VARIED_SECTIONS = RELEASE_SETTINGS - {
    "timezone",
    "seed",
    "attribution",
    "gates",
    "training",
    "lists",
}


def arm_settings(settings: Settings, plan: Experiment, arm: str) -> Settings:
    return with_overrides(settings, plan.variants.get(arm, {}))


def check_experiments(settings: Settings) -> None:
    for name, plan in settings.experiments.items():
        for arm in plan.variants:
            try:
                _check_variant(settings, plan, arm)
            except UserError as error:
                raise UserError(f"In experiments.{name}.variants.{arm}: {error}") from None
    for (name, plan), (other_name, other) in combinations(settings.experiments.items(), 2):
        (start, end), (other_start, other_end) = (p.period(settings.zone) for p in (plan, other))
        if start < other_end and other_start < end and (clash := _clash(plan, other)):
            raise UserError(f"Experiments {name} and {other_name} run at the same time, {clash}.")


def _check_variant(settings: Settings, plan: Experiment, arm: str) -> None:
    varied = arm_settings(settings, plan, arm)
    # An interleaved list explores once, after the teams have picked.
    allowed = VARIED_SECTIONS - ({"exploration"} if plan.design == "interleaving" else set())
    for key in plan.variants[arm]:
        if key.partition(".")[0] not in allowed:
            raise UserError(f"{key} cannot vary. These can: {', '.join(sorted(allowed))}.")
    if loosened := _loosened(settings.filters, varied.filters):
        raise UserError(
            f"filters.{loosened} lets through items that the project's filters bar, and the gates "
            "judge every list by those. Loosen it for the project, and tighten it in "
            "variants.control."
        )


def _loosened(own: Filters, varied: Filters) -> str | None:
    for name in ("allow_repeats", "allow_dismissed"):
        if getattr(varied, name) > getattr(own, name):
            return name
    for name in ("max_item_age_days", "fatigue_impressions"):
        if (getattr(varied, name) or math.inf) > (getattr(own, name) or math.inf):
            return name
    return None


def _clash(plan: Experiment, other: Experiment) -> str | None:
    holdouts = [plan.design, other.design].count("holdout")
    if holdouts:
        return "and there can be only one holdout" if holdouts == 2 else None
    if plan.traffic[0] < other.traffic[1] and other.traffic[0] < plan.traffic[1]:
        return (
            "and a user's list can belong to only one. Give them separate slices, such as "
            "traffic = [0, 0.5] and traffic = [0.5, 1]"
        )
    return None if plan.unit == other.unit else "so they must have the same unit"
