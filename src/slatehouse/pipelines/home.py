"""The folder in which Dagster keeps a project's run history."""

from importlib.resources import files
from pathlib import Path

from slatehouse.lake.files import replacing
from slatehouse.project import Project


def dagster_home(project: Project) -> Path:
    settings_file = project.dagster_home / "dagster.yaml"
    if not settings_file.exists():
        with project.lake.writing(), replacing(settings_file) as scratch:
            scratch.write_bytes(files("slatehouse.pipelines").joinpath("dagster.yaml").read_bytes())
    return settings_file.parent
