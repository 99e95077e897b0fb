"""`slatehouse audit` on a team's own training table."""

import sys

import polars as pl
import pytest

from slatehouse.cli.main import main
from tests.gates import support

LOGS = """slate_id,user_id,item_id,shown_at,clicked_at,viewed
1,007,a,2024-03-01 10:00,2024-03-01 10:01,true
1,007,b,2024-03-01 10:00,,true
1,007,c,2024-03-01 10:00,,false
1,7,a,2024-03-01 11:00,,true
1,7,d,2024-03-01 11:00,2024-03-02 09:00,true
2,,e,2024-03-02 12:00,,true
"""
HEADER = "slate_id,user_id,item_id,label\n"
CLEAN = HEADER + "1,007,a,1\n1,007,b,0\n1,7,a,0\n1,7,d,1\n2,,e,0\n"


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audited")
    (folder / "logs.csv").write_text(LOGS)
    return support.write_project(folder, {}, 'impressions.path = "logs.csv"')


@pytest.fixture
def audit(project, tmp_path, monkeypatch, capsys):
    def run(pool, *options):
        path = tmp_path / "pool"
        path.write_text(pool) if isinstance(pool, str) else pool.write_parquet(path)
        arguments = ["audit", str(path), "--project", str(project), *options]
        monkeypatch.setattr(sys, "argv", ["slatehouse", *arguments])
        monkeypatch.setattr("logging.Logger.addHandler", lambda *_: None)
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        lines = [line.split() for line in printed.out.splitlines() if "FAILED" in line]
        return stop.value.code, {rule: int(count) for rule, _, count in lines}, printed.err

    return run


def test_a_clean_table_passes_though_users_share_slate_ids(audit):
    assert audit(CLEAN)[:2] == (0, {})


def test_parquet_with_whole_number_ids_and_boolean_labels_passes(audit):
    pool = pl.DataFrame({"Slate ID": [1], "userId": [7], "item_id": ["d"], "label": [True]})
    assert audit(pool)[:2] == (0, {})


def test_each_fault_is_counted_under_its_own_rule(audit):
    rows = "1,007,z\x1b[2J\x9b,0 1,007,e,0 2,007,b,0 1,007,c,0 1,007,a,0 1,007,b,1 1,7,a,-1"
    status, failed, message = audit(HEADER + "\n".join([*rows.split(" "), "1,7,d,1", "1,7,d,1\n"]))
    assert status == 1
    assert failed == {
        "values_are_readable": 1,
        "key_is_unique": 1,
        "items_were_shown": 2,
        "rows_are_in_their_own_slate": 1,
        "negatives_came_on_screen": 1,
        "clicks_are_not_negatives": 1,
        "positives_were_clicked": 1,
    }
    assert '"user_id": "007", "item_id": "c"' in message
    assert not {"\x1b", "\x9b"} & set(message)


def test_as_of_finds_later_rows_and_later_clicks(audit):
    failed = {"rows_precede_cutoff": 1, "labels_precede_cutoff": 1}
    assert audit(CLEAN, "--as-of", "2024-03-02T00:00:00Z")[:2] == (1, failed)


@pytest.mark.parametrize(
    ("pool", "words"),
    [
        ("user_id,item_id,label\n7,a,0\n", "no column slate_id"),
        (HEADER, "no rows"),
        ("", "empty"),
        (CLEAN + "1,7,a,0,too,many\n", "unreadable lines"),
    ],
)
def test_an_unusable_table_is_a_usage_error(audit, pool, words):
    status, _, message = audit(pool)
    assert status == 2
    assert words in message
