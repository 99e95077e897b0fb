"""The analysis of online experiments."""

from slatehouse.assets.declare import Metadata, nightly_asset
from slatehouse.night import Night


@nightly_asset("evaluation", ["live_recommendations"], follows_publishing=True)
def experiment_results(night: Night) -> Metadata:
    """Registers new and edited plans, and reads each experiment from the logs that came back."""
    if not night.project.settings.experiments:
        return {"analysed": []}
    from slatehouse.experiments.nightly import update_experiments

    return {"analysed": update_experiments(night.project.lake)}
