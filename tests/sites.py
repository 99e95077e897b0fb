"""Simulated projects and the command line, for tests of the whole job."""

import json
import subprocess
import sys
from datetime import UTC, datetime, timedelta

from slatehouse.simulation.site import Site, SiteSpec
from slatehouse.simulation.traffic import write_project


def write_recent_project(folder, days=4):
    """A small site whose logs end at the last midnight."""
    midnight = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    spec = SiteSpec(users=120, items=100, days=days, start=midnight - timedelta(days=days))
    write_project(Site(spec), folder)
    return midnight


def slatehouse(folder, *arguments, status=0):
    command = [sys.executable, "-m", "slatehouse", *map(str, arguments)]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def query(folder, sql):
    return json.loads(slatehouse(folder, "sql", sql, "--json").stdout)
