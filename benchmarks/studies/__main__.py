"""Runs the studies and writes REPORT.md with its charts: `python -m benchmarks.studies DATA`."""

import argparse
import logging
import tempfile
from pathlib import Path

from benchmarks.studies.logs import prepare_logs
from benchmarks.studies.measure import study
from benchmarks.studies.write import write_report


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="A folder that holds ranklens/ and kuairand/.")
    data = parser.parse_args().data.resolve()
    if missing := [name for name in ("ranklens", "kuairand") if not (data / name).is_dir()]:
        parser.error(f"{data} has no folder {missing[0]}")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("slatehouse").setLevel(logging.INFO)
    with tempfile.TemporaryDirectory() as folder:
        findings = {log.name: study(log) for log in prepare_logs(data, Path(folder))}
    print(write_report(findings, Path(__file__).parents[2]))


main()
