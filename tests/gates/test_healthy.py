"""Healthy logs pass every gate."""

from datetime import UTC, datetime

import polars as pl
import pytest
from typer.testing import CliRunner

from slatehouse.cli.main import app
from slatehouse.ingest.run import ingest
from slatehouse.project import Project
from tests.gates import support
from tests.gates.support import failures, materialise, night_of

QUICK = ("als.factors=8", "als.regularization=5", "als.confidence=5", "ranker.trees=5")
FEW_ROWS = pl.DataFrame(
    [("ann", "a", "2024-03-01 10:00"), ("ann", "b", "2024-03-01 10:00"), (None, "c", "2024-03-03")],
    schema=["user_id", "item_id", "at"],
    orient="row",
)


@pytest.mark.parametrize(
    ("log", "rows"),
    [
        (
            "impressions",
            FEW_ROWS.rename({"at": "shown_at"}).with_columns(clicked=pl.col("item_id") == "a"),
        ),
        ("events", FEW_ROWS.rename({"at": "event_at"})),
    ],
)
def test_a_few_rows_written_by_hand_are_published(tmp_path, log, rows):
    support.write_project(tmp_path, {log: rows}, f'{log}.path = "{log}.parquet"')
    night = materialise(night_of(tmp_path))
    assert failures(night) == {}
    assert night.publish()


@pytest.mark.parametrize(
    ("layout", "folder", "cutoff"),
    [
        ("metarank", "ranklens", "2021-11-15T16:45:00"),
        ("kuairand", "kuairand", "2022-05-01"),
        ("obd", "obd/random", "2019-12-01"),
        ("obd", "obd/bts", "2019-12-01"),
    ],
)
def test_public_logs_pass(public_data, tmp_path, layout, folder, cutoff):
    """Feeds and pools depend on the logs' quirks. A thorough run goes on to models and lists."""
    arguments = ["init", str(tmp_path), "--format", layout, str(public_data / folder)]
    assert CliRunner().invoke(app, arguments, catch_exceptions=False).exit_code == 0
    ingest(Project.load(tmp_path))
    night = night_of(tmp_path, *QUICK, cutoff=datetime.fromisoformat(cutoff).replace(tzinfo=UTC))
    stages = list(support.ASSETS)[: None if support.IS_THOROUGH else 3]
    assert failures(materialise(night, *stages), *stages) == {}
