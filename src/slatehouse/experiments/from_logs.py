"""Gathers a registered experiment's trial from the logs that came back."""

from collections.abc import Iterator
from datetime import datetime, timedelta

import numpy as np
import polars as pl

from slatehouse.config.experiments import CONTROL, INTERLEAVED, Experiment, Metric
from slatehouse.experiments.amounts import require_column
from slatehouse.experiments.assignment import assign
from slatehouse.experiments.looks import Look
from slatehouse.experiments.measuring import DayRun, Meter
from slatehouse.experiments.registry import History
from slatehouse.experiments.trial import Note, Outcome, Trial, only
from slatehouse.lake.cutoff import Known
from slatehouse.lake.database import quote_name, quote_text
from slatehouse.lake.store import Lake

# The last day of each run of days since first exposure.
_RUN_ENDS = (1, 3, 7, 14, 28, 56, 112, 3650)


def logged_trial(lake: Lake, name: str, history: History, cutoff: datetime) -> Trial:
    """`cutoff` is after the experiment's start, and no later than its end."""
    plan = lake.settings.experiments[name]
    start, end = plan.period(lake.settings.zone)
    meter = Meter(Known(lake, cutoff), start, plan.before_days)
    progress = (cutoff - start) / (end - start)
    look = Look(plan.alpha, progress, is_sequential=progress < 1 or history.moved_horizon)
    arms, logging_notes = _enrol(meter, name, plan)

    runs = _day_runs(min((cutoff - start) / timedelta(days=1), plan.metric.window_days or np.inf))
    metric, label, sign, slot_leads = plan.metric, plan.metric.label, "1", None
    if plan.design == "interleaving":
        sign = _team_sign(name, list(plan.shares)[1])
        metric = Metric(column=metric.column, per="user", window_days=metric.window_days)
        label = f"the share of units preferring it, by {metric.column or 'clicked'}"
        slot_leads = meter.impressions(sign).totals
        logging_notes += _teams_are_logged(meter, sign) if len(arms) else []
    whole, *daily = meter.measure(metric, runs, sign)
    day = round(progress * plan.horizon_days, 1)
    state = "The horizon is reached" if progress == 1 else f"Day {day:g} of {plan.horizon_days}"
    return Trial(
        plan.shares,
        arms,
        Outcome(label, whole, plan.metric.better, plan.min_effect),
        look,
        guardrails=tuple(
            Outcome(title, meter.measure(guardrail)[0], guardrail.better, guardrail.margin)
            for title, guardrail in plan.guardrails.items()
        ),
        segments=_segments(meter, plan),
        days={
            f"day {first}" if first == last else f"days {first}-{last}": observed
            for (first, last), observed in zip(runs, daily, strict=True)
        },
        slot_leads=slot_leads,
        notes=(
            Note("progress", "ok", f"{state}: {plan.start} to {plan.last_day}, by {plan.unit}."),
            *history.notes(),
            *logging_notes,
        ),
    )


def _enrol(meter: Meter, name: str, plan: Experiment) -> tuple[pl.Series, list[Note]]:
    """Each unit's arm, which is the one that the server says it served."""
    if plan.design == "holdout":
        return _enrol_holdout(meter, name, plan)
    stamped = meter.database.frame("experiments/stamped_users", experiment=name)
    known_arms = [INTERLEAVED] if plan.design == "interleaving" else list(plan.shares)
    is_known = stamped["variant"].is_in(known_arms).fill_null(False)
    notes = [] if len(stamped) else [_nothing_logged(name)]
    if len(strange := stamped.filter(~is_known)):
        example = strange["variant"].min()
        found = "no variant" if example is None else f"a variant such as {example!r}"
        message = f"{len(strange):,} users were logged with {found}, not {' or '.join(known_arms)}."
        notes.append(Note("logging", "warning", f"{message} Those rows expose nobody."))

    users = (
        stamped.filter(is_known)
        .group_by("user_id")
        .agg(pl.min("first_at"), arm=only("variant"))
        .sort("user_id")
    )
    units = assign(meter.known, name, plan, meter.start, users["user_id"])["unit"]
    meter.enrol(users.with_columns(units))
    return meter.by_unit(only("arm")), notes


def _enrol_holdout(meter: Meter, name: str, plan: Experiment) -> tuple[pl.Series, list[Note]]:
    """The rest carry other experiments' stamps or none, so the hash says who is who."""
    users = meter.database.frame("experiments/shown_users").sort("user_id")
    assigned = assign(meter.known, name, plan, meter.start, users["user_id"])
    meter.enrol(users.with_columns(assigned["unit"], assigned["variant"]))
    is_logged = len(meter.database.frame("experiments/stamped_users", experiment=name))
    return meter.by_unit(only("variant")), [] if is_logged else [_nothing_logged(name)]


def _nothing_logged(name: str) -> Note:
    return Note(
        "logging",
        "failed",
        f"No impression since the start has experiment = {name}. The server must log each list's "
        "experiment, variant and team with its impressions. If none was served, move the start.",
    )


def _team_sign(name: str, variant: str) -> str:
    return (
        f"(case when experiment is distinct from {quote_text(name)} then 0"
        f" when team = {quote_text(variant)} then 1 when team = '{CONTROL}' then -1 else 0 end)"
    )


def _teams_are_logged(meter: Meter, sign: str) -> Iterator[Note]:
    credited = f"from period_impressions where {sign} != 0 limit 1"
    if not meter.database.connection.execute(credited).fetchall():
        yield Note("logging", "failed", "No impression names its team. The server must log it.")


def _day_runs(days: float) -> list[DayRun]:
    firsts = (1, *(last + 1 for last in _RUN_ENDS))
    last_day = int(np.ceil(days))
    return [
        (first, min(last, last_day))
        for first, last in zip(firsts, _RUN_ENDS, strict=False)
        if first <= last_day
    ]


def _segments(meter: Meter, plan: Experiment) -> dict[str, pl.Series]:
    """From what was known at the start, which no variant can have changed."""
    before = meter.impressions().before
    assert before is not None
    shown = before.totals
    usual = np.median(shown[shown > 0]) if shown.any() else 0
    activity = np.select([shown == 0, shown <= usual], ["none", "light"], "heavy")
    segments = {"prior_activity": pl.Series(activity, dtype=pl.String)}
    if plan.segments:
        database = meter.known.earlier(meter.start).database
        for column in plan.segments:
            require_column(database, "users", column)
            select = f"select user_id, {quote_name(column)}::varchar as level from users"
            levels = pl.DataFrame(database.connection.sql(select).to_arrow_table())
            segments[column] = meter.by_unit(only("level"), levels)
    return segments
