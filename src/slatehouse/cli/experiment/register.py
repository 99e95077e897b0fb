"""`slatehouse experiment register`."""

from datetime import timedelta

from slatehouse.cli.experiment.arguments import ExperimentName, chosen_names
from slatehouse.cli.options import HERE, ProjectFolder
from slatehouse.cli.output import plain


def register(name: ExperimentName = None, folder: ProjectFolder = HERE) -> None:
    """Check and record the plans in slatehouse.toml. The nightly job does so too."""
    from slatehouse.project import Project

    project = Project.load(folder)
    names, lake = chosen_names(project, name), project.lake

    from slatehouse.config.variants import arm_settings
    from slatehouse.experiments import registry
    from slatehouse.lake.release import policy_of
    from slatehouse.lake.tables.inputs import IMPRESSIONS

    for chosen in names:
        plan = project.settings.experiments[chosen]
        with lake.writing():
            history = registry.register(lake, chosen)
        print(f"{chosen}: {plan.start} to {plan.last_day}, by {plan.unit}, on {plan.metric.label}.")
        for arm, share in plan.shares.items():
            policy = policy_of(arm_settings(project.settings, plan, arm))
            changes = ", ".join(f"{k} = {v}" for k, v in plan.variants.get(arm, {}).items())
            print(plain(f"  {arm}: {share:.0%}, {changes or 'no setting changed'} ({policy})"))
        for note in history.notes():
            print(plain(f"  {note.message}"))
        newest = max(lake.day_files(IMPRESSIONS), default=None)
        if newest and newest < (eve := plan.start - timedelta(days=1)):
            print(f"  Its lists are built once the logs reach {eve}. They now end on {newest}.")
    print("The server must log each list's experiment, variant and team with its impressions.")
