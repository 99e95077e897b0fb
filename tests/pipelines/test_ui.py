"""`slatehouse ui` in a real browser."""

import os
import re
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from tests.sites import query, write_recent_project

PATIENCE_SECONDS = 240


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


def test_a_night_is_materialised_from_the_browser(tmp_path, browser_page):
    page, outside = browser_page, []
    midnight = write_recent_project(tmp_path)
    with (tmp_path / "slatehouse.toml").open("a") as settings:
        settings.write('\n[schedule]\ncron = "0 3 29 2 *"\n')
    page.set_default_timeout(1000 * PATIENCE_SECONDS)
    expect.set_options(timeout=1000 * PATIENCE_SECONDS)
    with serving(tmp_path) as address:
        page.route(
            lambda url: not url.startswith(address),
            lambda route: outside.append(route.request.url) or route.abort(),
        )
        page.goto(f"{address}/locations/slatehouse.definitions/jobs/nightly")
        expect(page.get_by_text("At 03:00 AM").first).to_be_visible()
        page.get_by_role("button", name="Materialize all").click()
        page.get_by_text("Latest", exact=True).click()
        page.get_by_role("button", name="Launch 1 run").click()
        expect(page.get_by_text("Partition selection")).to_be_hidden()

        page.goto(f"{address}/runs")
        expect(page.get_by_text(re.compile("^(Success|Failure)$")).first).to_have_text("Success")
        page.goto(f"{address}/assets/ranker_pool?view=checks")
        expect(page.get_by_text("Succeeded").first).to_be_visible()
    assert outside == []
    assert query(tmp_path, "select cutoff from releases where is_live") == [
        {"cutoff": midnight.isoformat()}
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
