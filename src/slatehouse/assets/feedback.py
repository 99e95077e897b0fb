"""Position bias, monitors and alerts. None of them blocks a night."""

import dagster as dg

from slatehouse.assets.context import Slatehouse
from slatehouse.assets.declare import Metadata, nightly_asset
from slatehouse.days import day_of
from slatehouse.lake.tables.feedback import POSITION_BIAS
from slatehouse.night import Night


@nightly_asset("feedback", ["live_recommendations"], follows_publishing=True)
def position_bias(night: Night) -> Metadata:
    """How often each position is looked at, estimated three ways."""
    if night.release.files(POSITION_BIAS):
        return {"unchanged": True}
    night.build.save("position_bias")
    night.release.write(POSITION_BIAS, night.build.position_bias.rows)
    return {"finding": night.build.position_bias.note}


@nightly_asset("feedback", ["live_recommendations"], follows_publishing=True)
def monitors(night: Night) -> Metadata:
    """Daily measures of what was shown and of what we recommend."""
    from slatehouse.feedback.monitors import update_monitors

    lake = night.project.lake
    days_measured, day = update_monitors(lake), day_of(night.release.cutoff, lake.settings.zone)
    values = lake.open(["monitors"]).frame("operations/night_monitors", day=day)
    return {"days_measured": days_measured, **dict(values.iter_rows())}


@nightly_asset("feedback", ["monitors"], follows_publishing=True)
def alerts(night: Night) -> Metadata:
    """Sudden breaks and slow creep in the monitors. New ones go to the webhook, if one is set."""
    from slatehouse.feedback.alerts import update_alerts
    from slatehouse.feedback.webhook import send_new_alerts

    update_alerts(night.project.lake)
    return {"sent": send_new_alerts(night.project.lake)}


@dg.asset_check(asset="alerts", description="No monitor raised an alert in the last week.")
def monitors_are_steady(slatehouse: Slatehouse) -> dg.AssetCheckResult:
    from slatehouse.feedback.alerts import recent_alerts

    messages = recent_alerts(slatehouse.project.lake)["message"].to_list()
    return dg.AssetCheckResult(
        passed=not messages,
        severity=dg.AssetCheckSeverity.WARN,
        metadata={"alerts": dg.MetadataValue.json(messages)},
    )
