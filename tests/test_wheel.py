"""The built wheel, from an empty folder: the tutorial's commands word for word, then the demo."""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import polars as pl
import pytest
from uv import find_uv_bin

CHECKOUT = Path(__file__).resolve().parents[1]
# pip installs the wheel alone, and its dependencies are borrowed. Python reads no .pth file on
# PYTHONPATH, so the editable checkout does not come with them.
BORROWING = {
    "PIP_NO_DEPS": "1",
    "PIP_NO_INDEX": "1",
    "PIP_IGNORE_INSTALLED": "1",
    "PYTHONPATH": sysconfig.get_path("purelib"),
}


def shell(folder, script):
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        **({"PYTHONPATH": ""} if os.environ.get("SLATEHOUSE_THOROUGH") else BORROWING),
    }
    return subprocess.check_output(["bash", "-ec", script], cwd=folder, env=environment, text=True)


@pytest.fixture(scope="module")
def tutorial(tmp_path_factory):
    """Its folder, and all that it printed. The wheel is built through the sdist."""
    built, folder = (tmp_path_factory.mktemp(name) for name in ("built", "tutorial"))
    subprocess.run([find_uv_bin(), "build", "--quiet", "--out-dir", built, CHECKOUT], check=True)
    (wheel,) = built.glob("*.whl")
    wheel.rename(folder / wheel.name)
    page = (CHECKOUT / "docs" / "tutorial.md").read_text(encoding="utf-8")
    return folder, shell(folder, "".join(re.findall(r"^```sh\n(.*?)^```", page, re.M | re.S)))


def test_the_tutorial_leads_from_csv_files_to_lists_that_follow_taste(tutorial):
    folder, printed = tutorial
    assert "user_id = customer_id" in printed
    assert re.search(r"^1 +Product \d+ +garden", printed, re.M)
    assert "(stale)" in printed
    assert len(list(folder.glob("reports/*.html"))) == 1
    lists = pl.read_csv(folder / "exports" / "recommendations.csv").drop_nulls("user_id")
    assert lists["user_id"].n_unique() == 150
    user, item = (pl.col(name).str.slice(1).cast(int) % 6 for name in ("user_id", "item_id"))
    assert lists.filter(rank=1).select((user == item).mean()).item() > 0.7


def test_the_wheel_holds_one_package_and_is_the_one_imported(tutorial):
    folder, _ = tutorial
    (installed,) = folder.glob(".venv/lib/*/site-packages")
    assert str(installed) in shell(folder, ".venv/bin/python -c 'import slatehouse as s; print(s)'")
    (record,) = installed.glob("slatehouse-*/RECORD")
    names = {re.split("[-/]", line)[0] for line in record.read_text().splitlines()}
    assert names == {"..", "slatehouse"}


def test_the_demo_beats_popularity(tutorial, tmp_path):
    folder, _ = tutorial
    verdict = shell(tmp_path, f"'{folder}/.venv/bin/slatehouse' demo")
    ours, popularity = re.search(r"earn (\d+)% .* popularity earns (\d+)%", verdict).groups()
    assert int(ours) > 1.5 * int(popularity)
