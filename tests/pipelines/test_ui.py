"""`slatehouse ui` in a real browser."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import polars as pl
import pytest
from playwright.sync_api import expect

from tests.sites import query, write_recent_project

PATIENCE_SECONDS = 240
RULE = "logged_propensities_are_chances"


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.5)


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def serving(folder):
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [sys.executable, "-m", "slatehouse", "ui", "--port", str(port)]
    server = subprocess.Popen(command, cwd=folder)
    try:
        wait_until(lambda: is_listening(port))
        yield f"http://127.0.0.1:{port}"
    finally:
        server.terminate()
        server.wait(60)
    assert not is_listening(port)


def materialise_latest(page, address):
    """Returns how each finished run ended, newest first."""
    page.goto(f"{address}/locations/slatehouse.definitions/jobs/nightly")
    expect(page.get_by_text("2 schedules/sensors")).to_be_visible()
    page.get_by_role("button", name="Materialize all").click()
    page.get_by_text("Latest", exact=True).click()
    page.get_by_role("button", name="Launch 1 run").click()
    expect(page.get_by_text("Partition selection")).to_be_hidden()
    page.goto(f"{address}/runs")
    return page.get_by_text(re.compile("^(Success|Failure)$"))


def test_a_night_is_materialised_and_a_planted_fault_turns_its_check_red(tmp_path, browser_page):
    page, outside = browser_page, []
    midnight = write_recent_project(tmp_path)
    with (tmp_path / "slatehouse.toml").open("a") as settings:
        settings.write('\n[schedule]\ncron = "0 3 29 2 *"\ntakedown_cron = "0 4 29 2 *"\n')
    page.set_default_timeout(1000 * PATIENCE_SECONDS)
    expect.set_options(timeout=1000 * PATIENCE_SECONDS)
    with serving(tmp_path) as address:
        page.route(
            lambda url: not url.startswith(address),
            lambda route: outside.append(route.request.url) or route.abort(),
        )

        def check_has(result):
            page.goto(f"{address}/assets/id_maps?view=checks&checkDetail={RULE}")
            expect(page.get_by_text(result, exact=True).first).to_be_visible()

        expect(materialise_latest(page, address).first).to_have_text("Success")
        check_has("Passed")

        fault = pl.read_parquet(tmp_path / "logs" / "day-003.parquet").head(1)
        fault.with_columns(slate_id=pl.lit("planted"), propensity=1.5).write_parquet(
            tmp_path / "logs" / "fault.parquet"
        )
        expect(materialise_latest(page, address)).to_have_text(["Failure", "Success"])
        check_has("Failed")
        expect(page.get_by_text("Succeeded", exact=True)).to_have_count(3)
    assert outside == []
    assert query(tmp_path, "select cutoff, status, is_live from releases order by recorded_at") == [
        {"cutoff": midnight.isoformat(), "status": "published", "is_live": True},
        {"cutoff": midnight.isoformat(), "status": "blocked", "is_live": False},
    ]


@pytest.mark.skipif(not os.environ.get("SLATEHOUSE_THOROUGH"), reason="set SLATEHOUSE_THOROUGH=1")
def test_the_daemon_launches_the_schedule(tmp_path):
    midnight = write_recent_project(tmp_path)
    with (tmp_path / "slatehouse.toml").open("a") as settings:
        settings.write('\n[schedule]\ncron = "* * * * *"\n')
    with serving(tmp_path):
        wait_until((tmp_path / "data_lake" / "live_recommendations.parquet").exists)
    assert query(tmp_path, "select distinct cutoff from live_recommendations") == [
        {"cutoff": midnight.isoformat()}
    ]
