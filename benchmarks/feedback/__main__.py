"""Prints the tables of docs/feedback.md: `python -m benchmarks.feedback [STUDY]`."""

import argparse

from benchmarks.feedback import alerts, corrections, examination, off_policy

STUDIES = {
    "examination": examination,
    "corrections": corrections,
    "off-policy": off_policy,
    "alerts": alerts,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("study", nargs="?", choices=STUDIES, help="By default, all.")
    chosen = parser.parse_args().study
    for name in [chosen] if chosen else STUDIES:
        print(f"\n{STUDIES[name].__doc__}\n", flush=True)
        STUDIES[name].main()
