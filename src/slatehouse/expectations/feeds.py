"""The gates on the logs themselves, and on the cutoff that is applied to them."""

from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Any

import polars as pl

from slatehouse.days import end_of
from slatehouse.expectations.evidence import ReleaseEvidence, count_rows
from slatehouse.expectations.rule import Offenders, Rule, Suite, audit
from slatehouse.expectations.volume import REFERENCE_DAYS, Volumes
from slatehouse.lake.database import read_sql
from slatehouse.lake.tables.journal import FEED_DAYS, RELEASES

# A log whose last row comes before this share of a usual day's traffic ends part-way through it.
WHOLE_DAY_SHARE = 0.9
# Their events are a history that stops where the impressions of a split begin.
_HISTORY_LAYOUTS = ("mind", "ebnerd")
_ONE_DAY = timedelta(days=1)
_SHORTFALLS = ("thin", "missing")


@dataclass(frozen=True)
class _Feed:
    """One log's recent days, and what published releases made of them."""

    evidence: ReleaseEvidence
    hours: pl.DataFrame
    accepted: pl.DataFrame
    starts_at: datetime
    ends_at: datetime
    logs_end_at: datetime

    def verdicts(self, since: date, last_day: date) -> list[dict[str, Any]]:
        config = self.evidence.settings.gates
        counts = dict(self.hours.group_by("day").agg(pl.sum("row_count")).iter_rows())
        first_day = max(since, self.starts_at.date())
        days = [first_day + _ONE_DAY * n for n in range((last_day - first_day).days + 1)]
        partial = {day for day in days if self._ends_early(day)}
        volumes = Volumes(
            {day: counts.get(day, 0) for day in days if day not in partial},
            sum(counts.values()) / max(int(self.hours["visit_count"].sum()), 1),
        )
        settled = {
            row["day"]: row
            for row in self.accepted.iter_rows(named=True)
            if row["verdict"] in ("whole", "acknowledged")
        }
        verdicts = []
        for day in days[-config.feed_days :]:
            rows, reason = counts.get(day, 0), None
            verdict: str
            verdict, expected = volumes.judge(day, rows, config.thin_day_share)
            if day in partial and (verdict not in _SHORTFALLS or not self._comes_in_whole_days()):
                verdict = "export_end"
            elif verdict in _SHORTFALLS and day in config.outages:
                verdict, reason = "acknowledged", config.outages[day]
            elif verdict in _SHORTFALLS and day in settled and settled[day]["row_count"] <= rows:
                verdict, reason = settled[day]["verdict"], settled[day]["reason"]
            verdicts.append(
                {"day": day, "row_count": rows, "expected_rows": expected}
                | {"verdict": verdict, "reason": reason}
            )
        return verdicts

    def _ends_early(self, day: date) -> bool:
        """Whether this log, or else the last of the logs, stops part-way through the day."""
        end = self.ends_at if self.ends_at.date() == day else self.logs_end_at
        # A log that stopped on an earlier day is judged by that day, unless both stop together.
        if end.date() != day or (day - self.ends_at.date()).days > 1:
            return False
        usual = self.hours.filter(pl.col("day") < day)
        covered = usual.filter(pl.col("hour") <= end.hour)["row_count"].sum()
        return int(covered) < WHOLE_DAY_SHARE * int(usual["row_count"].sum())

    def _comes_in_whole_days(self) -> bool:
        """An early end is that of an export, unless the delivery before ended on a whole day."""
        earlier = self.accepted.filter(pl.col("logs_end_at") < self.logs_end_at)
        return not earlier.is_empty() and earlier["verdict"][-1] != "export_end"


def _short_days(evidence: ReleaseEvidence) -> Offenders:
    settings, database = evidence.settings, evidence.database
    last_day = evidence.cutoff.astimezone(settings.zone).date() - _ONE_DAY
    since = last_day - _ONE_DAY * (settings.gates.feed_days + REFERENCE_DAYS)
    hours = database.frame(
        "audits/feeds/hourly_rows",
        since=end_of(since - _ONE_DAY, settings.zone),
        cutoff=end_of(last_day, settings.zone),
    )
    spans = {log: span for log, *span in database.frame("audits/feeds/log_ends").iter_rows()}
    logs_end_at = max(end for _, end in spans.values())
    if "events" in spans and "impressions" in spans:
        precedes = spans["events"][1].date() <= spans["impressions"][0].date()
        if precedes or settings.events.format in _HISTORY_LAYOUTS:
            del spans["events"]
    for table in (FEED_DAYS, RELEASES):
        database.mount(table, evidence.lake.files(table))
    accepted = database.frame("audits/feeds/accepted_days")

    rows = [
        {"log": log} | verdict
        for log, (starts_at, ends_at) in sorted(spans.items())
        for verdict in _Feed(
            evidence,
            hours.filter(log=log),
            accepted.filter(log=log),
            starts_at,
            ends_at,
            logs_end_at,
        ).verdicts(since, last_day)
    ]
    if rows:
        judged = pl.DataFrame(rows, infer_schema_length=None)
        evidence.release.journal(FEED_DAYS, judged.with_columns(logs_end_at=logs_end_at))
    return Offenders.of(
        [
            {name: value for name, value in row.items() if name != "reason"}
            for row in rows
            if row["verdict"] in _SHORTFALLS
        ]
    )


def _leaked_rows(evidence: ReleaseEvidence) -> Offenders:
    views = evidence.release.known.database
    return count_rows(views, read_sql("audits/feeds/leaked_rows"), cutoff=evidence.cutoff)


def _unknown_ids(evidence: ReleaseEvidence) -> Offenders:
    for id_map in ("catalogue", "audience"):
        evidence.part(id_map, pl.DataFrame)
    return evidence.audit("feeds/unknown_ids")


FEEDS_SUITE = Suite(
    "id_maps",
    (
        Rule(
            "days_are_whole",
            "No recent day of the logs is missing or thin, judged by the site's other days.",
            _short_days,
            "Deliver the day's files and run again. If the outage was real, say so in "
            'slatehouse.toml: under [gates.outages], add a line such as 2024-03-05 = "why".',
        ),
        Rule(
            "logged_propensities_are_chances",
            "Every logged propensity is above 0 and at most 1.",
            audit("feeds/impossible_propensities"),
            "Correct the files, leaving propensity empty where it is unknown, and run again.",
        ),
        Rule(
            "cutoff_hides_the_future",
            "Models can read no log row, click or catalogue version from the cutoff or later.",
            _leaked_rows,
        ),
        Rule(
            "ids_precede_cutoff",
            "Every user and item in the id maps was known before the cutoff.",
            _unknown_ids,
        ),
    ),
    parts=("catalogue", "audience"),
)
