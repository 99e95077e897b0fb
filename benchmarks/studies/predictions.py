"""Judges the predictions in predictions.md, which were committed before the studies first ran."""

from pathlib import Path

from benchmarks.studies.logs import KUAIRAND, RANKLENS, SIMULATED
from benchmarks.studies.lookup import best_of, row_of, setting_of, value_of
from benchmarks.studies.measure import NO_DIVERSITY
from slatehouse.evaluation.summary import difference_of, number


def judge_predictions(findings):
    """Each prediction's text, whether it held, and what was seen."""
    lines = Path(__file__).with_name("predictions.md").read_text().splitlines()[2:]
    judged = []
    for line in lines:
        name, text = (cell.strip() for cell in line.strip("|").split("|"))
        held, seen = zip(*_TESTS[name](findings), strict=True)
        judged.append({"name": name, "text": text, "held": all(held), "seen": "; ".join(seen)})
    return judged


def _profile_beats_mean(findings, kind, segment):
    comparisons = findings[SIMULATED].variations.comparisons
    row = row_of(comparisons, f"profiles.kind={kind}", segment=segment, baseline="content")
    yield row["verdict"] == "better", f"nDCG@10 {difference_of(row)}"


def _tau(findings):
    best = setting_of(best_of(findings[SIMULATED], "freshness"))
    yield best in ("3", "7"), f"highest at tau = {best}"


def _diversity(findings):
    for log, found in findings.items():
        spread, accuracy = (
            row_of(
                found.variations.comparisons,
                "selection.diversity=0.2",
                metric,
                baseline=NO_DIVERSITY,
            )
            for metric in ("diversity", "ndcg")
        )
        held = spread["verdict"] == "better" and accuracy["verdict"] != "worse"
        yield held, f"{log}: diversity {spread['verdict']}, nDCG {accuracy['verdict']}"


def _knee(findings):
    for log in (SIMULATED, RANKLENS):
        ann = findings[log].ann
        kept = ann.filter("is_knee")["ndcg"][0] / ann.filter(search="exact")["ndcg"][0]
        yield kept >= 0.95, f"{log}: {kept:.0%}"


def _new_users(findings):
    for log in (RANKLENS, KUAIRAND):
        new, returning = (
            value_of(findings[log].release, "main", "auc", "slate", segment)
            for segment in ("new_users", "returning_users")
        )
        yield new < returning, f"{log}: {number(new)} against {number(returning)}"


def _ceiling(findings):
    for log, found in findings.items():
        few, many = (found.ceilings.filter(budget=n).row(0, named=True) for n in (100, 400))
        ceiling, recall = (many[name] / few[name] - 1 for name in ("ceiling", "recall"))
        yield (
            ceiling >= 0.5 and recall < 0.2,
            f"{log}: ceiling {ceiling:+.0%}, recall {recall:+.0%}",
        )


def _popularity(findings):
    found = findings[SIMULATED]
    best = best_of(found, "popularity")
    with_it, without = (found.true_quality[name] for name in (best, found.configs["popularity"][0]))
    yield with_it < without, f"{with_it:.3f} at weight {setting_of(best)}, {without:.3f} at 0"


_TESTS = {
    "interests": lambda findings: _profile_beats_mean(findings, "multi_interest", "history:10-29"),
    "drift": lambda findings: _profile_beats_mean(findings, "moving_average", "all"),
    "tau": _tau,
    "diversity": _diversity,
    "knee": _knee,
    "new users": _new_users,
    "ceiling": _ceiling,
    "popularity": _popularity,
}
