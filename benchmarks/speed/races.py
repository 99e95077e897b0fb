"""Us and the peer in turn, on the same files, from input to written tables, with our gates on."""

import shutil
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from benchmarks.speed.processes import Cost, new_project, profile, slatehouse, timed
from benchmarks.speed.scores import scores
from slatehouse.config.lists import Sources, Weights

PEER_SCRIPT = Path(__file__).parents[1] / "peer" / "speed.py"


def _only(section, kind, **values):
    return "".join(f"{section}.{name} = {values.get(name, 0)}\n" for name in kind.model_fields)


# The peer does none of this.
_PLAIN = """
als = { factors = 64, regularization = 1000, confidence = 10 }
selection = { diversity = 0, cold_diversity = 0, collapse_duplicates = false }
exploration.share = 0
lists.similar_items = 0
evaluation.baselines = []
"""
RETRIEVAL = (
    f'{_PLAIN}lists.size = 100\nevaluation.ks = [10, 100]\nscoring.scorer = "weighted"\n'
    + _only("sources", Sources, als=100)
    + _only("scoring.weights", Weights, als=1)
)
TWO_STAGES = f"{_PLAIN}ranker.patience = 0\n" + _only("sources", Sources, als=100, popular=100)


@dataclass
class Track:
    files: object
    folder: Path
    peer_python: Path

    def ours(self, name, log, settings, night=0):
        project, cutoff = self.folder / name, self.files.cutoff(night)
        new_project(project, log, settings)
        self.files.deliver(project, log, self.files.days + night + 1)
        cost = slatehouse(project, "run", "--as-of", cutoff.isoformat())
        lists = project / "data_lake" / "live_recommendations.parquet"
        return cost, scores(self.files, lists, cutoff), profile(project, cost.seconds)

    def peer(self, race, log, night=0):
        project, cutoff = self.folder / f"peer-{race}", self.files.cutoff(night)
        self.files.deliver(project, log, self.files.days + night + 1)
        cost = timed([self.peer_python, PEER_SCRIPT, race, log, cutoff.isoformat()], project)
        lists = project / "lists.parquet"
        return cost, scores(self.files, lists, cutoff) if lists.exists() else {}, ""


def retrieval(track):
    """The metrics race follows, since it scores the peer's 20 million rows."""
    for night, race in enumerate(("retrieval, first night", "retrieval, following night")):
        yield race, "RecTools", track.peer("retrieval", "clicks", night)
        yield race, "slatehouse", track.ours("retrieval", "clicks", RETRIEVAL, night)

    offered = track.folder / "offered.parquet"
    lists = track.folder / "peer-retrieval" / "lists.parquet"
    pl.read_parquet(lists, columns=["user_id", "item_id", "rank"]).write_parquet(offered)
    for peer in ("RecTools", "ranx"):
        race = f"{peer.lower()}_metrics"
        (track.folder / f"peer-{race}").mkdir()
        (track.folder / f"peer-{race}" / offered.name).symlink_to(offered)
        yield "metrics", peer, track.peer(race, "clicks", night=1)
    project = track.folder / "metrics"
    new_project(project, "clicks", RETRIEVAL)
    track.files.deliver(project, "clicks", None)
    as_of = track.files.cutoff(1).isoformat()
    cost = slatehouse(project, "evaluate", offered, "--as-of", as_of, "--name", "peer")
    yield "metrics", "slatehouse", (cost, {}, "")


def two_stages(track):
    race = "two stages"
    yield race, "RecTools", track.peer("two_stage", "logs")
    yield race, "slatehouse, same stages", track.ours("two-stages", "logs", TWO_STAGES)
    yield race, "slatehouse, defaults, clicks", track.ours("default-clicks", "clicks", "")
    yield race, "slatehouse, defaults, impressions", track.ours("default-logs", "logs", "")


RACES = {race.__name__: race for race in (retrieval, two_stages)}


def race_rows(track, names, repeats):
    """A row for each entrant. Ratios are against the fastest peer of its race."""
    results = defaultdict(lambda: defaultdict(list))
    for _ in range(repeats):
        for name in names:
            shutil.rmtree(track.folder, ignore_errors=True)
            for race, entrant, result in RACES[name](track):
                results[race][entrant].append(result)
                print(race, entrant, *result, sep=" | ", flush=True)
    for race, entrants in results.items():
        costs = {name: Cost.median_of([r[0] for r in runs]) for name, runs in entrants.items()}
        peers = (cost for name, cost in costs.items() if not name.startswith("slatehouse"))
        best = min(peers, key=lambda cost: cost.seconds)
        for name, cost in costs.items():
            quality = entrants[name][-1][1]
            yield [
                *(race, name, str(cost)),
                *(f"{best.seconds / cost.seconds:.2f}x", f"{cost.peak_gb / best.peak_gb:.2f}"),
                " ".join(f"{metric} {value:.4f}" for metric, value in quality.items()),
            ]
