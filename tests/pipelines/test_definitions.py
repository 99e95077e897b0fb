import subprocess
import sys
from datetime import datetime
from zoneinfo import ZoneInfo

import dagster as dg

from slatehouse.pipelines.build import definitions_for


def test_the_graph_loads_outside_a_project_and_without_the_heavy_libraries(tmp_path):
    script = (
        "import sys, dagster; from slatehouse.definitions import defs;"
        "dagster.Definitions.validate_loadable(defs);"
        "print([name for name in sys.argv[1:] if name in sys.modules])"
    )
    heavy = ["great_expectations", "numba", "faiss", "catboost", "sklearn", "onnxruntime"]
    printed = subprocess.check_output(
        [sys.executable, "-c", script, *heavy], cwd=tmp_path, text=True
    )
    assert printed.strip() == "[]"


def test_a_tick_asks_for_the_day_just_ended_in_the_projects_zone(tmp_path):
    (tmp_path / "slatehouse.toml").write_text('timezone = "Asia/Tokyo"')
    definitions = definitions_for(tmp_path)
    context = dg.build_schedule_context(
        scheduled_execution_time=datetime(2024, 3, 5, 3, tzinfo=ZoneInfo("Asia/Tokyo")),
        repository_def=definitions.get_repository_def(),
    )
    (request,) = definitions.resolve_schedule_def("every_night").evaluate_tick(context).run_requests
    assert request.partition_key == "2024-03-04"
