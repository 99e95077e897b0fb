"""PostgreSQL and Redis servers of the tests' own, each on a socket in a private folder."""

import json
import os
import shutil
import subprocess
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

PASSWORD = "s3cr3t-pa55word"


@contextmanager
def _running(command, is_ready, **options):
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, **options) as server:
        try:
            give_up_at = time.monotonic() + 120
            while not is_ready():
                assert server.poll() is None and time.monotonic() < give_up_at
                time.sleep(0.05)
            yield
        finally:
            server.terminate()


@pytest.fixture(scope="session")
def postgres_url():
    psycopg = pytest.importorskip("psycopg")
    # Debian keeps the server's programs off the PATH.
    places = [os.environ["PATH"], *map(str, Path("/usr/lib/postgresql").glob("*/bin"))]
    if not (initdb := shutil.which("initdb", path=os.pathsep.join(places))):
        pytest.skip("PostgreSQL is not installed")
    # It refuses to run as root.
    owner = "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if owner:
            shutil.chown(folder, owner)
        Path(folder, "password").write_text(PASSWORD)
        options = {"user": owner, "cwd": folder, "stderr": subprocess.DEVNULL}
        creating = "-D data -U writer -A password --pwfile password -E utf8 --no-locale --no-sync"
        subprocess.run([initdb, *creating.split()], check=True, stdout=subprocess.PIPE, **options)
        url = f"postgresql://writer:{PASSWORD}@/postgres?host={folder}"

        def is_ready():
            return psycopg.pq.PGconn.ping(url.encode()) == psycopg.pq.Ping.OK

        postgres = Path(initdb).with_name("postgres")
        with _running([postgres, "-D", "data", "-k", folder, "-h", "", "-F"], is_ready, **options):
            yield url


@pytest.fixture(scope="session")
def redis_url():
    pytest.importorskip("redis")
    if not (server := shutil.which("redis-server")):
        pytest.skip("redis-server is not on PATH")
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "socket")
        command = [server, "--port", "0", "--unixsocket", socket, "--requirepass", PASSWORD]
        with _running([*command, "--save", ""], socket.exists, cwd=folder):
            yield f"unix://:{PASSWORD}@{socket}"


@pytest.fixture
def servers(postgres_url, redis_url, monkeypatch):
    """Empty servers, named in the environment."""
    import psycopg
    import redis

    monkeypatch.setenv("SLATEHOUSE_POSTGRES_URL", postgres_url)
    monkeypatch.setenv("SLATEHOUSE_REDIS_URL", redis_url)
    with (
        psycopg.connect(postgres_url, autocommit=True) as postgres,
        redis.Redis.from_url(redis_url, decode_responses=True) as client,
    ):
        postgres.execute("drop schema if exists slatehouse cascade")
        client.flushall()
        yield Servers(postgres, client)


class Servers:
    """Each read is one command, and gives every slot as (release, user, rank, item)."""

    def __init__(self, postgres, redis):
        self.postgres, self.redis = postgres, redis

    def postgres_slots(self):
        query = "select release_id, user_id, rank, item_id from slatehouse.recommendations"
        return frozenset(self.postgres.execute(query))

    def redis_slots(self):
        lists = self.redis.hgetall("slatehouse:recommendations")
        return frozenset(
            (listed["release_id"], user or None, slot["rank"], slot["item_id"])
            for user, listed in zip(lists, map(json.loads, lists.values()), strict=True)
            for slot in listed["items"]
        )

    @contextmanager
    def polled(self, pause_seconds=0.0):
        """Yields the distinct states that a client of each server sees during the block."""
        seen, stop = {"postgres": Counter(), "redis": Counter()}, threading.Event()

        def poll():
            while True:
                is_last = stop.wait(pause_seconds)
                seen["postgres"][self.postgres_slots()] += 1
                seen["redis"][self.redis_slots()] += 1
                if is_last:
                    return

        with ThreadPoolExecutor(1) as pool:
            polling = pool.submit(poll)
            try:
                yield seen
            finally:
                stop.set()
            polling.result()


def live_slots(lake):
    query = (
        "select release_id, user_id, rank, item_id from"
        " (from live_recommendations union all by name from live_fallback_recommendations)"
    )
    database = lake.open(["live_recommendations", "live_fallback_recommendations"])
    return frozenset(database.execute(query).fetchall())
