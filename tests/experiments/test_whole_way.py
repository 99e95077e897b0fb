"""Register, build lists, simulate traffic, ingest, and decide."""

import json
from pathlib import Path

import polars as pl

from slatehouse.simulation.site import Site, SiteSpec
from slatehouse.simulation.traffic import write_project
from tests.experiments.support import served_day, slatehouse

SPEC = SiteSpec(users=900, items=150, days=4, topics=5, slates_per_user=6, slate_size=5)
# The project ranks by lottery, so that ranking by the models is a true win.
SETTINGS = """
[als]
factors = 8
regularization = 5
confidence = 5
[content]
dimensions = 8
[lists]
size = 5
[scoring]
scorer = "weighted"
weights.random = 1000
[ranker]
min_slates = 1000000  # No arm uses the ranker, so none is fitted.
[evaluation]
baselines = []

[experiments.ranking]
start = 2024-03-03
horizon_days = 2
min_effect = "10%"
variants.win = { scoring.weights.random = 0, scoring.weights.click_rate = 2 }
variants.slow = { scoring.weights.random = 0, scoring.weights.click_rate = 2 }
variants.null = {}
guardrails.latency = { column = "latency_ms", margin = 10 }
"""


def test_a_win_a_null_and_a_breach_get_the_right_decisions(tmp_path, monkeypatch):
    site = Site(SPEC)
    write_project(site, tmp_path, days=2)
    monkeypatch.chdir(tmp_path)
    with (tmp_path / "slatehouse.toml").open("a") as settings:
        settings.write(SETTINGS)

    def rows(query):
        return json.loads(slatehouse("sql", query, "--json"))

    def serve(day):
        lists = pl.read_parquet(tmp_path / "data_lake" / "live_recommendations.parquet")
        delay = 30 * (pl.col("variant") == "slow")
        logs = served_day(site, lists, day).with_columns(pl.col("latency_ms") + delay)
        logs.write_parquet(tmp_path / "logs" / f"served-{day}.parquet")
        return dict(lists.select("user_id", "variant").unique().iter_rows())

    assert "before any of its logs arrived" in slatehouse("experiment", "register")
    slatehouse("run", "--as-of", "2024-03-03")
    first_arms = serve(2)
    slatehouse("run", "--as-of", "2024-03-04")
    early = rows("from experiment_results where is_primary")
    assert [row["is_sequential"] for row in early] == [True] * 3
    assert first_arms.items() <= serve(3).items()

    readout = slatehouse("experiment", "analyse")
    final = {row["variant"]: row for row in rows("from experiment_results where is_primary")}
    assert {arm: row["decision"] for arm, row in final.items()} == {
        "win": "ship",
        "null": "no",
        "slow": "no",
    }
    assert not final["win"]["is_sequential"]
    assert final["null"]["ci_low"] < 0 < final["null"]["ci_high"]
    assert final["slow"]["ci_low"] > 0
    assert final["slow"]["reason"] == "A guardrail is broken: latency."
    (delay,) = rows("from experiment_results where variant = 'slow' and metric = 'latency'")
    assert delay["ci_low"] < 30 < delay["ci_high"]
    places = [readout.index(f"  {h} ") for h in ("Effect", "Interval", "Guardrails", "Segment")]
    assert sorted(places) == places
    assert places[-1] < readout.index("  Decision ")

    page = Path(slatehouse("report").strip()).read_text()
    assert "NO. A guardrail is broken: latency." in page

    user = next(user for user, arm in first_arms.items() if arm == "win")
    assert "In the experiment ranking, as win." in slatehouse("explain", user)
