"""`slatehouse experiment register`."""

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
    print("The server must log each list's experiment, variant and team with its impressions.")
