"""What forgetting and retention do to ingested files."""

import json

import pytest

from slatehouse.ingest.run import ingest
from slatehouse.operations.forgetting.mentions import pattern_of
from slatehouse.operations.forgetting.run import forget
from slatehouse.operations.takedowns import take_in
from tests.operations.search import files_holding
from tests.releases import project_in, publish

HEADER = "user_id,item_id,shown_at\n"


def logged(project, table="impressions"):
    return (
        project.lake.open([table])
        .select(f"select user_id, item_id from {table} order by all")
        .rows()
    )


def test_only_the_exact_id_goes_and_a_day_may_go_with_it(tmp_path):
    project = project_in(tmp_path, 'impressions = { path = "log.csv", columns.user_id = "who" }')
    rows = ["7,a,2024-03-01", "007,7,2024-03-02", "77,a,2024-03-02", ",a,2024-03-02"]
    (tmp_path / "log.csv").write_text("\n".join(["who,item_id,shown_at", *rows, ""]))
    ingest(project)
    assert forget(project, ["7"]).ingested_rows == 1
    assert logged(project) == [("007", "7"), ("77", "a"), (None, "a")]
    assert ingest(project).rows["impressions"] == 3
    assert forget(project, ["7"]).ingested_rows == 0


def test_rows_that_a_sliding_window_replaced_do_not_return(tmp_path):
    project = project_in(tmp_path, 'impressions.path = "log.csv"')
    shared = "".join(f"u,{item},2024-03-02T0{hour}:00\n" for hour, item in enumerate("bcd", 1))
    (tmp_path / "log.csv").write_text(
        f"{HEADER}gone,a,2024-03-01\nu,a,2024-03-01T01:00\nu,wrong,2024-03-02T00:00\n{shared}"
    )
    ingest(project)
    (tmp_path / "log.csv").write_text(f"{HEADER}u,right,2024-03-02T00:00\n{shared}u,e,2024-03-03\n")
    ingest(project)
    forget(project, ["gone"])
    assert [item for _, item in logged(project)] == [*"abcde", "right"]


def test_a_layout_whose_inputs_share_one_file(tmp_path):
    names = ("impressions", "events", "items", "users")
    layout = "".join(f'{name} = {{ path = "all.jsonl", format = "metarank" }}\n' for name in names)
    project, when = project_in(tmp_path, layout), {"timestamp": "1709287200000"}
    lines = [{"event": "item", "item": "a", "fields": [], **when}]
    for user in ("somebody", "other"):
        lines += [
            {"event": "user", "user": user, "fields": [], **when},
            {"event": "ranking", "id": user[0], "user": user, "items": [{"id": "a"}], **when},
            {"event": "interaction", "user": user, "item": "a", "type": "click", **when},
        ]
    (tmp_path / "all.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    ingest(project)
    assert forget(project, ["somebody"]).ingested_rows == 3
    assert files_holding(tmp_path, "somebody") == ["all.jsonl"]
    assert ingest(project).rows == dict.fromkeys(names, 1)


@pytest.mark.parametrize("user", ['Zoë "Z" O\'Neil\\', "7"])
def test_a_mention_is_found_however_it_is_escaped(user):
    sample = json.dumps({"user_id": user}, ensure_ascii=False)
    for text in (sample, json.dumps(sample), json.dumps(repr(user)), json.dumps(f"a\t{user}")):
        assert pattern_of([user]).search(text)
    assert not pattern_of([user]).search(f"x{user}0")


@pytest.mark.parametrize(("setting", "kept"), [("", "abc"), ("retention.log_days = 2", "bc")])
def test_old_logs_are_deleted_only_when_asked_and_do_not_return(tmp_path, setting, kept):
    project = project_in(tmp_path, f'impressions.path = "*.csv"\n{setting}')
    for day, item in enumerate("abc", start=1):
        (tmp_path / f"{item}.csv").write_text(f"{HEADER}user-{item},{item},2024-03-0{day}\n")
    take_in(project)
    publish(project, 3, {"u": ["a"], None: ["a"]})
    take_in(project)
    (tmp_path / "copy.csv").write_bytes((tmp_path / "a.csv").read_bytes())
    take_in(project)
    assert [item for _, item in logged(project)] == list(kept)
    assert bool(files_holding(project.lake.root, "user-a")) == ("a" in kept)
