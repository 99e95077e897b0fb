"""Refreshes, exports and retention. They belong to no one night, so have no partitions."""

from datetime import UTC, datetime, timedelta

import dagster as dg

from slatehouse.assets import lists, models
from slatehouse.assets.context import Slatehouse
from slatehouse.days import parse_instant

PROJECT_TAG = "slatehouse/project"
HOURLY_TAG = "slatehouse/hourly"
HOURLY_RUNS_KEPT = timedelta(days=7)
REFRESH_STAGES = (
    models.indexes.work,
    lists.candidates.work,
    lists.recommendations.work,
    lists.fallback_recommendations.work,
    lists.similar_items.work,
)


# Nothing depends on this, or the UI would warn of it whenever a night is launched. Steps run one
# at a time, so priorities put it before the export, and retention last.
@dg.asset(
    group_name="serving",
    deps=["live_recommendations", "impressions", "events", "items"],
    op_tags={"dagster/priority": 2},
)
def refreshed_recommendations(
    context: dg.AssetExecutionContext, slatehouse: Slatehouse
) -> dg.MaterializeResult[None]:
    """New items, clicks and blocks, ranked by the live night's models and checked by the gates."""
    from slatehouse.operations.refresh import Refresh

    project, as_of = slatehouse.project, slatehouse.as_of
    with slatehouse.attempt(context):
        cutoff = parse_instant(as_of, project.settings.zone) if as_of else None
        refresh = Refresh.of(project, context.run.run_id, cutoff)
        is_live = refresh.run(REFRESH_STAGES)
    return dg.MaterializeResult(
        metadata={"release_id": refresh.release.release_id, "is_live": is_live}
    )


# Ahead of evaluation, which servers have no need to wait for.
@dg.asset(
    group_name="serving",
    deps=["live_recommendations", "items"],
    op_tags={"dagster/priority": 1},
)
def exports(
    context: dg.AssetExecutionContext, slatehouse: Slatehouse
) -> dg.MaterializeResult[None]:
    """The live lists in each place that `export.to` names, less what has been taken down."""
    from slatehouse.serving.exports import Exports

    with slatehouse.attempt(context):
        written = Exports(slatehouse.project).update()
    stamp = slatehouse.project.lake.live_stamp()
    return dg.MaterializeResult(
        metadata={
            "written": dg.MetadataValue.json([str(destination) for destination in written]),
            "live_release_id": stamp.get("release_id"),
            "withheld_slots": int(stamp.get("withheld_slots", 0)),
        }
    )


@dg.asset(
    group_name="serving",
    deps=["eval_metrics", "alerts", "position_bias"],
    op_tags={"dagster/priority": -1},
)
def retained_releases(
    context: dg.AssetExecutionContext, slatehouse: Slatehouse
) -> dg.MaterializeResult[None]:
    """Removes the lists and models of old releases, and the history of old hourly runs."""
    from slatehouse.operations.retention import retire_releases

    with slatehouse.attempt(context):
        retired = retire_releases(slatehouse.project, slatehouse.release_id)
    old = dg.RunsFilter(
        tags={HOURLY_TAG: "true", PROJECT_TAG: slatehouse.project_dir},
        statuses=[dg.DagsterRunStatus.SUCCESS],
        created_before=datetime.now(UTC) - HOURLY_RUNS_KEPT,
    )
    for run_id in context.instance.get_run_ids(old):
        context.instance.delete_run(run_id)
    return dg.MaterializeResult(metadata={"retired": dg.MetadataValue.json(retired)})
