"""Speed against the peers, at scale, and of each feature: `make benchmark-speed`."""

import argparse
from pathlib import Path

from benchmarks.speed.features import feature_rows
from benchmarks.speed.files import Files
from benchmarks.speed.races import RACES, Track, race_rows
from benchmarks.speed.scale import TRIALS, scale_rows
from slatehouse.cli.output import print_table


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    everything = [*RACES, *TRIALS, "features"]
    parser.add_argument("--only", nargs="+", choices=everything, default=everything)
    parser.add_argument("--peer-python", type=Path, default=Path(".venv-peer/bin/python"))
    parser.add_argument("--repeats", type=int, default=3, help="Of each race; medians are shown")
    parser.add_argument("--folder", type=Path, default=Path(".benchmarks"), help="Needs 15 GB")
    arguments = parser.parse_args()
    folder = arguments.folder.absolute()

    if races := [name for name in arguments.only if name in RACES]:
        track = Track(Files(folder).written(), folder / "races", arguments.peer_python.absolute())
        print_table(
            ["race", "entrant", "cost", "speed", "memory", "quality"],
            list(race_rows(track, races, arguments.repeats)),
        )
    if trials := [name for name in arguments.only if name in TRIALS]:
        print_table(["trial", "cost"], list(scale_rows(folder, folder / "scale", trials)))
    if "features" in arguments.only:
        print_table(["seconds", "small", "large"], feature_rows(folder, folder / "scale"))


if __name__ == "__main__":
    main()
