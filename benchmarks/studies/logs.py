"""The logs under study, each run through the command line with default settings."""

import subprocess
import sys
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from slatehouse.project import Project
from slatehouse.simulation.site import Site, SiteSpec
from slatehouse.simulation.traffic import write_project

SIMULATED, RANKLENS, KUAIRAND = "Simulated", "RankLens", "KuaiRand"


@dataclass(frozen=True)
class Log:
    name: str
    project: Project
    site: Site | None = None


def prepare_logs(data, folder):
    site = Site(SiteSpec())
    write_project(site, folder / SIMULATED)
    cutoff = site.spec.start + timedelta(days=site.spec.days - 3)
    yield Log(SIMULATED, _run(folder / SIMULATED, cutoff, horizon_days=3), site)
    for name, layout, cutoff, horizon_days in (
        (RANKLENS, "metarank", datetime(2021, 11, 15, 16, 45, tzinfo=UTC), 1),
        (KUAIRAND, "kuairand", datetime(2022, 4, 29, tzinfo=UTC), 2),
    ):
        _slatehouse("init", folder / name, "--format", layout, data / name.lower())
        yield Log(name, _run(folder / name, cutoff, horizon_days))


def _run(folder, cutoff, horizon_days):
    horizon = f"evaluation.horizon_days={horizon_days}"
    _slatehouse("run", "--project", folder, "--as-of", cutoff.isoformat(), "--set", horizon)
    return Project.load(folder, [horizon])


def _slatehouse(*arguments):
    command = [sys.executable, "-m", "slatehouse", *arguments]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
