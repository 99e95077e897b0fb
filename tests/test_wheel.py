import os
import re
import subprocess
import sys
from pathlib import Path

from uv import find_uv_bin

CHECKOUT = Path(__file__).resolve().parents[1]


def test_the_wheel_runs_the_demo_from_an_empty_folder_and_beats_popularity(tmp_path):
    """The wheel is built through the sdist, and shadows the checkout on the import path."""
    installed, empty, uv = tmp_path / "installed", tmp_path / "empty", find_uv_bin()
    subprocess.run([uv, "build", "--quiet", "--out-dir", tmp_path, CHECKOUT], check=True)
    (wheel,) = tmp_path.glob("*.whl")
    install = [uv, "pip", "install", "--quiet", "--no-deps", "--python", sys.executable]
    subprocess.run([*install, "--target", installed, wheel], check=True)
    empty.mkdir()

    def run(*command):
        environment = os.environ | {"PYTHONPATH": str(installed)}
        return subprocess.check_output(command, cwd=empty, env=environment, text=True)

    assert str(installed) in run(sys.executable, "-c", "import slatehouse; print(slatehouse)")
    assert {path.name.partition("-")[0] for path in installed.glob("[!.]*")} == {
        "bin",
        "slatehouse",
    }
    verdict = run(installed / "bin" / "slatehouse", "demo")
    ours, popularity = re.search(r"earn (\d+)% .* popularity earns (\d+)%", verdict).groups()
    assert int(ours) > 1.5 * int(popularity)
