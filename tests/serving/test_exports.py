import csv
import json
import re
from pathlib import Path

import polars as pl
import pytest

from slatehouse.cli.export import export
from slatehouse.errors import SlatehouseError, UserError, causes_of
from slatehouse.operations.faults import may_pass
from slatehouse.serving import postgres, redis
from slatehouse.serving.exports import Exports
from tests.releases import lists_of, project_in, publish, set_catalogue
from tests.servers import PASSWORD, live_slots

AWKWARD = {
    "007": ["=1+1", "-5", "@x", 'a,"b"\nc'],
    "'); drop table x; --": ["\\.", "\\N", "é🙂"],
    None: ["+cmd"],
}
ON_SERVERS = 'export.to = ["postgres", "redis"]'


def parquet_lists(path):
    return lists_of(pl.read_parquet(path).select("release_id", "user_id", "rank", "item_id").rows())


def test_files_hold_the_lists_with_the_fallback_and_csv_is_safe_in_a_spreadsheet(tmp_path):
    publish(project_in(tmp_path), 1, AWKWARD)
    folder = tmp_path / "it's [out]"
    export(["parquet", "jsonl", "csv"], folder, folder=tmp_path)
    with (folder / "recommendations.parquet").open("rb") as parquet:
        assert parquet_lists(parquet) == AWKWARD
    with (folder / "recommendations.jsonl").open() as lines:
        rows = [(0, r["user_id"], r["rank"], r["item_id"]) for r in map(json.loads, lines)]
    assert lists_of(rows) == AWKWARD
    with (folder / "recommendations.csv").open(newline="") as lines:
        rows = [(0, r["user_id"], int(r["rank"]), r["item_id"]) for r in csv.DictReader(lines)]
    assert lists_of(rows)["007"] == ["'=1+1", "-5", "'@x", 'a,"b"\nc']
    assert lists_of(rows)[""] == ["'+cmd"]
    assert len(list(folder.iterdir())) == 6


def test_servers_hold_ids_exactly_and_keep_grants_and_views(tmp_path, servers):
    project = project_in(tmp_path, ON_SERVERS)
    publish(project, 1, {"gone": ["a"], None: ["a"]})
    export(folder=tmp_path)
    servers.postgres.execute("create view slatehouse.theirs as table slatehouse.recommendations")
    publish(project, 2, AWKWARD)
    export(folder=tmp_path)
    assert servers.postgres_slots() == servers.redis_slots() == live_slots(project.lake)
    assert lists_of(servers.redis_slots()) == AWKWARD
    assert servers.postgres.execute("select count(*) from slatehouse.theirs").fetchone() == (8,)
    manual = (Path(__file__).parents[2] / "docs" / "serving.md").read_text()
    query = re.findall(r"```sql\n(.*?)```", manual, re.DOTALL)[0].replace("$1", "%(user)s")
    for user, items in (("007", AWKWARD["007"]), ("7", AWKWARD[None])):
        assert [row[0] for row in servers.postgres.execute(query, {"user": user})] == items
    similar = json.loads(servers.redis.hget("slatehouse:similar_items", "seed"))
    assert similar["items"] == [{"rank": 1, "item_id": "+cmd", "score": 0.5}]
    assert [servers.redis.ttl(key) for key in servers.redis.scan_iter()] == [-1, -1]


def test_a_polling_client_sees_only_whole_releases(tmp_path, servers, monkeypatch):
    monkeypatch.setattr(redis, "BATCH_LISTS", 2)
    monkeypatch.setattr(redis, "PIECE_ROWS", 7)
    monkeypatch.setattr(postgres, "BATCH_ROWS", 10)
    project, whole = project_in(tmp_path, ON_SERVERS), set()

    def night(day):
        publish(project, day, {f"u{day + n}": ["a", "b"] for n in range(60)} | {None: [f"f{day}"]})
        whole.add(live_slots(project.lake))
        Exports(project).update()

    night(0)
    with servers.polled() as seen:
        for day in (1, 2, 3):
            night(day)
    for states in seen.values():
        assert len(states) > 1 and set(states) <= whole


def test_an_export_that_fails_part_way_leaves_the_old_release(tmp_path, servers):
    project = project_in(tmp_path, ON_SERVERS)
    publish(project, 1, {"u": ["a"], None: ["a"]})
    Exports(project).update()
    old = live_slots(project.lake)
    publish(project, 2, {"u": ["b"], None: ["b"]})
    # Each fails at its second table, after the first has been written.
    servers.postgres.execute("alter table slatehouse.similar_items add check (rank < 0) not valid")
    servers.redis.execute_command("acl", "setuser", "default", "resetkeys", "~*recommendations*")
    try:
        with pytest.raises(SlatehouseError, match=r"(?s)CheckViolation.*NoPermission") as failure:
            Exports(project).update()
    finally:
        servers.redis.execute_command("acl", "setuser", "default", "allkeys")
    assert not may_pass(failure.value)
    assert servers.postgres_slots() == servers.redis_slots() == old


@pytest.mark.parametrize("target", ["postgres", "redis"])
@pytest.mark.parametrize("flaw", ["wrong password", "no scheme"])
def test_a_bad_url_is_in_no_error_and_no_file(
    tmp_path, servers, monkeypatch, request, target, flaw
):
    url = request.getfixturevalue(f"{target}_url")
    url = url.replace(PASSWORD, PASSWORD * 2) if flaw == "wrong password" else f"x:{PASSWORD}"
    monkeypatch.setenv(f"SLATEHOUSE_{target.upper()}_URL", url)
    publish(project_in(tmp_path), 1, {"u": ["a"], None: ["a"]})
    with pytest.raises(SlatehouseError, match=f"SLATEHOUSE_{target.upper()}_URL") as failure:
        export([target, "csv"], folder=tmp_path)
    assert (tmp_path / "exports" / "recommendations.csv").exists()
    assert PASSWORD not in repr(causes_of(failure.value))
    assert not any(PASSWORD.encode() in p.read_bytes() for p in tmp_path.rglob("*") if p.is_file())


def test_an_export_made_by_hand_keeps_its_release_and_still_gets_takedowns(tmp_path):
    project, path = project_in(tmp_path), tmp_path / "exports" / "recommendations.parquet"
    publish(project, 1, {"u": ["a", "b"], None: ["a"]})
    export(["parquet"], folder=tmp_path)
    publish(project, 2, {"u": ["c"], None: ["c"]})
    assert Exports(project).update() == []
    set_catalogue(project, a={"blocked": True})
    Exports(project).update()
    assert parquet_lists(path) == {"u": ["b"]}

    export(["parquet"], untrack=True, folder=tmp_path)
    set_catalogue(project, a={})
    assert Exports(project).update() == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "set export.to"),
        ({"targets": ["xml"]}, "not one of"),
        ({"targets": ["redis"]}, "set SLATEHOUSE_REDIS_URL"),
        ({"targets": ["csv"], "overrides": ["export.folder=data_lake/x"]}, "outside data_lake"),
        ({"targets": ["redis"], "overrides": ["export.name=a;b"]}, "export.name"),
    ],
)
def test_bad_usage_says_why(tmp_path, monkeypatch, arguments, message):
    monkeypatch.delenv("SLATEHOUSE_REDIS_URL", raising=False)
    publish(project_in(tmp_path), 1, {"u": ["a"], None: ["a"]})
    with pytest.raises(UserError, match=message):
        export(**arguments, folder=tmp_path)
