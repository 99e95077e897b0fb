"""Shards on a real local Ray cluster with two worker processes."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from slatehouse.simulation.site import Site, SiteSpec
from slatehouse.simulation.traffic import write_project
from tests.sites import slatehouse

pytestmark = pytest.mark.skipif(
    not os.environ.get("SLATEHOUSE_THOROUGH"), reason="set SLATEHOUSE_THOROUGH=1"
)

# A source, because workers call it in the middle of a shard. The first to get here dies.
DYING = """
import os, pathlib, signal, sys

def source(known):
    if "default_worker" in sys.argv[0]:
        workers = known.lake_root.parent / "workers"
        workers.mkdir(exist_ok=True)
        (workers / str(os.getpid())).touch()
        try:
            (workers / "killed").touch(exist_ok=False)
            os.kill(os.getpid(), signal.SIGKILL)
        except FileExistsError:
            pass
    return {"item_id": ["i000001"]}
"""
RUN = ["run", "--as-of", "2024-03-04T00:00:00Z", "--set", "ranker.trees=5"]


@pytest.fixture(scope="module")
def address():
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    # Not under pytest's folder, whose path is too long for Ray's sockets.
    with TemporaryDirectory(ignore_cleanup_errors=True) as home:
        # Without this file, a head asks the cloud's metadata service where it is running.
        Path(home, "ray_bootstrap_config.yaml").write_text("{}")
        options = ["--head", "--block", "--num-cpus=2", "--num-gpus=0", "--disable-usage-stats"]
        options += ["--include-dashboard=false", "--node-ip-address=127.0.0.1", f"--port={port}"]
        options += [f"--temp-dir={home}", "--object-store-memory=100000000"]
        with pytest.MonkeyPatch.context() as patch:
            # Keeps every process of Ray on loopback.
            patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
            patch.setenv("RAY_AUTH_MODE", "token")
            patch.setenv("RAY_AUTH_TOKEN", secrets.token_hex())
            head = subprocess.Popen(
                [Path(sys.executable).with_name("ray"), "start", *options],
                env=os.environ | {"HOME": home},
                start_new_session=True,
            )
            try:
                deadline = time.monotonic() + 120
                while not any(Path(home).glob("session_latest/sockets/raylet")):
                    assert head.poll() is None and time.monotonic() < deadline
                    time.sleep(0.2)
                yield f"127.0.0.1:{port}"
            finally:
                os.killpg(head.pid, signal.SIGKILL)
                head.wait()


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "cluster"
    spec = SiteSpec(users=5000, items=60, days=3, slates_per_user=2, slate_size=3)
    write_project(Site(spec), folder)
    (folder / "dying.py").write_text(DYING)
    settings = folder / "slatehouse.toml"
    settings.write_text('plugins.sources = ["dying:source"]\n' + settings.read_text())
    return folder


def on(address):
    return ["--set", f"compute.ray_address={address}", "--set", "compute.memory_gb=1"]


def test_tables_equal_those_of_one_process_though_a_worker_is_killed(address, folder):
    alone = shutil.copytree(folder, folder.with_name("alone"))
    slatehouse(alone, *RUN)
    assert "shard 2 of 2" in slatehouse(folder, *RUN, *on(address)).stderr
    workers = {path.name for path in (folder / "workers").iterdir()}
    assert "killed" in workers and len(workers) > 2
    for table in ("candidates", "recommendations"):
        ours, theirs = (pl.read_parquet(p / "data_lake" / table / "*/*") for p in (folder, alone))
        assert_frame_equal(ours, theirs, check_exact=True)


def test_a_failed_gate_still_blocks(address, folder):
    with (folder / "slatehouse.toml").open("a") as settings:
        settings.write(
            "[gates.own.no_first_item]\nquery = \"from candidates where item_id = 'i000001'\"\n"
        )
    assert "no_first_item" in slatehouse(folder, *RUN, *on(address), status=1).stderr
    assert not (folder / "data_lake" / "live_recommendations.parquet").exists()
