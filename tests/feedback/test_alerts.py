import json
import threading
from datetime import date, timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import polars as pl
import pytest

from benchmarks.feedback.alerts import FAULTS, SUDDEN, alerts_of, days_to_alert, traffic
from slatehouse.config.feedback import Alerts, Watched
from slatehouse.feedback.alerts import find_alerts, update_alerts
from slatehouse.feedback.watches import WATCHES
from slatehouse.feedback.webhook import URL_VARIABLE, send_new_alerts
from slatehouse.lake.tables.evaluation import MONITORS
from slatehouse.lake.tables.feedback import ALERTS
from tests.lakes import write_lake

FIRST_DAY = date(2024, 1, 1)
SECRET = "s3cr3t-token"


def series(values, counts=10_000):
    noise = np.random.default_rng(0).lognormal(0, 0.01, len(values))
    return pl.DataFrame(
        {
            "day": [FIRST_DAY + timedelta(days=n) for n in range(len(values))],
            "value": np.array(values) * noise,
            "n": counts,
            "stream": "shown",
            "metric": "coverage",
        }
    )


def alerted(rows, **settings):
    found = find_alerts(rows, Alerts(**settings))
    return [((day - FIRST_DAY).days, kind) for day, kind in found.select("day", "kind").rows()]


@pytest.mark.parametrize("name", FAULTS)
def test_planted_faults_are_caught_in_time(name):
    assert days_to_alert(name, seed=0) <= (3 if FAULTS[name][1] is SUDDEN else 10)


def test_steady_traffic_raises_at_most_one_alert_in_a_hundred_days():
    assert len(alerts_of(*traffic(107, seed=0))) <= 1


def test_a_lasting_break_raises_one_alert_that_says_what_moved_and_what_to_do():
    rows = series([0.5] * 20 + [0.3] * 40)
    assert alerted(rows) == [(20, "break")]
    message = find_alerts(rows, Alerts())["message"].item()
    assert message.startswith("Coverage in what was shown fell to 0.3 on 2024-01-21, where 0.")
    assert "Check for a shrunken catalogue" in message
    assert alerted(rows, muted=("coverage",)) == []
    assert alerted(series([0.5] * 20 + [0.8] * 5)) == []


def test_a_creep_too_slow_to_be_a_break_is_caught():
    ((day, kind),) = alerted(series([0.5] * 45 + [0.5 * 0.994**n for n in range(30)]))
    assert kind == "creep"
    assert day > 45


def test_a_weekend_value_is_an_alert_only_on_a_weekday():
    week = [0.5] * 5 + [0.3] * 2
    assert alerted(series(week * 8)) == []
    assert alerted(series(week * 4 + [0.3])) == [(28, "break")]


def test_a_thin_day_may_cover_less():
    values = [0.5] * 28 + [0.25]
    assert alerted(series(values, [10_000] * 28 + [2000])) == []
    assert alerted(series(values)) == [(28, "break")]


def test_every_monitor_can_be_muted():
    assert set(Watched.__args__) == set(WATCHES)


@pytest.fixture
def alerted_lake(tmp_path):
    lake = write_lake(tmp_path)
    database = lake.connect()
    for rows in series([0.5] * 10 + [0.2]).partition_by("day"):
        database.write(MONITORS, rows, lake.day_file(MONITORS, rows["day"][0]))
    update_alerts(lake)
    return lake


@pytest.fixture
def server(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            listener.bodies.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(listener.status)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as listener:
        listener.bodies, listener.status = [], 200
        threading.Thread(target=listener.serve_forever, args=(0.01,)).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv(URL_VARIABLE, f"http://127.0.0.1:{listener.server_port}/{SECRET}")
        yield listener
        listener.shutdown()


def test_alerts_are_not_made_again_when_nothing_changed(alerted_lake):
    (path,) = alerted_lake.files(ALERTS)
    written_at = path.stat().st_mtime_ns
    update_alerts(alerted_lake)
    assert path.stat().st_mtime_ns == written_at


def test_judging_night_by_night_gives_the_same_alerts_as_all_at_once(tmp_path):
    lake, rows = write_lake(tmp_path), series([0.5] * 10 + [0.3] * 12 + [0.02] * 2)
    database = lake.connect()
    for day in rows.partition_by("day"):
        database.write(MONITORS, day, lake.day_file(MONITORS, day["day"][0]))
        if day["day"][0].day % 4 == 0:
            update_alerts(lake)
    stored = lake.open(["alerts"]).select("from alerts")["message"].to_list()
    assert stored == find_alerts(rows, Alerts())["message"].to_list()
    assert len(stored) == 2


def test_the_webhook_retries_sends_once_and_keeps_its_url_secret(alerted_lake, server, caplog):
    server.status = 500
    assert send_new_alerts(alerted_lake) == 0
    server.status = 200
    assert [send_new_alerts(alerted_lake) for _ in range(2)] == [1, 0]
    failed, sent = server.bodies
    assert failed == sent
    assert (sent["alerts"][0]["day"], sent["alerts"][0]["metric"]) == ("2024-01-11", "coverage")
    assert "status 500" in caplog.text
    assert SECRET not in caplog.text
    files = [path for path in alerted_lake.root.rglob("*") if path.is_file()]
    assert not any(SECRET.encode() in path.read_bytes() for path in files)


def test_the_webhook_is_off_unless_set_and_takes_only_http(alerted_lake, monkeypatch, caplog):
    monkeypatch.delenv(URL_VARIABLE, raising=False)
    assert (send_new_alerts(alerted_lake), caplog.text) == (0, "")
    monkeypatch.setenv(URL_VARIABLE, SECRET)
    assert send_new_alerts(alerted_lake) == 0
    assert "not an http or https URL" in caplog.text
    assert SECRET not in caplog.text
