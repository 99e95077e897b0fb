"""The feed gate's statistics, on daily counts."""

from datetime import date, timedelta

import numpy as np
import pytest

from slatehouse.expectations.volume import Volumes

MONDAY = date(2024, 3, 4)
ROWS_PER_VISIT = 10
DAYS = np.arange(42)
WEEKENDS = np.where(DAYS % 7 > 4, 0.25, 1)
BUSY_SITES = {
    "steady": 2000 + 0 * DAYS,
    "quiet weekends": 2000 * WEEKENDS,
    "growing": 500 * 1.04**DAYS * WEEKENDS,
    "shrinking": 9000 * 0.96**DAYS,
    "after a launch": 2000 * (1 + 8 * np.exp(-DAYS / 2)),
    "soft launch": 2000 * np.minimum(1, 0.002 * 3.0**DAYS),
    "one viral day": 2000 * np.where(DAYS == 9, 8, 1) * WEEKENDS,
    "first day began late": 2000 * np.where(DAYS == 0, 0.1, 1),
    "stray early row": np.where(DAYS < 10, 0, 2000) + (DAYS == 0),
}
SMALL_SITES = {
    "small": 12 * WEEKENDS,
    "sparse": 0.7 + 0 * DAYS,
    "every third day": np.where(DAYS % 3 == 0, 8, 0),
}


def counts_of(visits):
    random = np.random.default_rng(0)
    drawn = random.poisson(visits * np.exp(random.normal(0, 0.05, len(visits))))
    return {MONDAY + timedelta(days=n): ROWS_PER_VISIT * int(v) for n, v in enumerate(drawn)}


def shortfalls(counts):
    volumes = Volumes(counts, ROWS_PER_VISIT)
    verdicts = {(day - MONDAY).days: volumes.judge(day, n, 0.7)[0] for day, n in counts.items()}
    return {day: verdict for day, verdict in verdicts.items() if verdict in ("thin", "missing")}


@pytest.mark.parametrize("site", BUSY_SITES | SMALL_SITES)
def test_a_healthy_site_passes_on_each_of_its_nights(site):
    days = list(counts_of((BUSY_SITES | SMALL_SITES)[site]).items())
    assert [shortfalls(dict(days[:night])) for night in range(1, 43)] == [{}] * 42


@pytest.mark.parametrize("site", BUSY_SITES)
@pytest.mark.parametrize("day", [37, 41], ids=["an earlier Wednesday", "the last Sunday"])
def test_a_missing_or_halved_day_is_caught(site, day):
    for share, verdict in ((0, "missing"), (0.5, "thin")):
        visits = BUSY_SITES[site] * np.where(day == DAYS, share, 1)
        assert shortfalls(counts_of(visits)) == {day: verdict}


def test_a_site_that_closes_at_weekends_still_misses_a_weekday():
    assert shortfalls(counts_of(2000 * (DAYS % 7 < 5) * (DAYS != 37))) == {37: "missing"}


def test_every_day_of_a_long_outage_is_caught():
    assert shortfalls(counts_of(2000 * (DAYS < 36))) == dict.fromkeys(range(36, 42), "missing")


def test_a_lasting_drop_stops_being_news():
    days = list(counts_of(2000 * np.where(DAYS < 28, 1, 0.4)).items())
    blocked = [night for night in range(20, 42) if night in shortfalls(dict(days[: night + 1]))]
    assert blocked[0] == 28
    assert blocked[-1] <= 30
