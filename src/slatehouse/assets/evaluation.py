"""Offline evaluation."""

from slatehouse.assets.declare import Metadata, nightly_asset
from slatehouse.night import Night


@nightly_asset("evaluation", ["live_recommendations"], follows_publishing=True)
def eval_metrics(night: Night) -> Metadata:
    """Scores this release and earlier ones on the logs that follow them, beside the baselines."""
    from slatehouse.evaluation.releases import evaluate_releases

    evaluated, config = evaluate_releases(night), night.project.settings.evaluation
    scores = night.project.lake.open(["eval_metrics"]).frame(
        "operations/night_scores", cutoff=night.release.cutoff, k=config.primary_k
    )
    return {"evaluated": evaluated, **dict(scores.iter_rows())}
