import json
from datetime import datetime

import polars as pl
import pytest

from slatehouse.cli.init import init
from slatehouse.errors import UserError
from slatehouse.ingest.run import ingest
from slatehouse.project import Project


def start(folder, **options):
    init(folder.root, **options)
    project = Project.load(folder.root)
    return project.settings, ingest(project)


def start_layout(folder, layout, path=None):
    return start(folder, layout=layout, path=str(path or folder.root / "data"))


def test_a_mapping_is_proposed_and_previewed(folder, capsys):
    path = folder.write("data/a.csv", "uid,productId,ts,rating", "u,007,1710410400,1")
    settings, _ = start(folder, events=str(path), overrides=["lists.size=5"])
    assert "item_id = productId" in capsys.readouterr().out
    assert (settings.events.path, settings.lists.size) == ("data/a.csv", 5)
    assert folder.rows("events", "item_id, meaning") == [("007", "dismissal")]
    with pytest.raises(UserError, match="exists already"):
        init(folder.root)


def test_metarank(folder):
    fields = {"title": "T", "genres": ["x", "y"], "price": 3}
    lines = [
        {
            "event": "item",
            "item": "a",
            "fields": [{"name": k, "value": v} for k, v in fields.items()],
        },
        {"event": "ranking", "id": "r", "user": "u", "items": [{"id": "b"}, {"id": "a"}]},
        {"event": "interaction", "ranking": "r", "user": "u", "item": "a", "type": "click"},
    ]
    folder.write("data/a.jsonl", *(json.dumps(e | {"timestamp": "1710410400000"}) for e in lines))
    settings, _ = start_layout(folder, "metarank")
    assert settings.ranker.item_columns == ("price",)
    assert folder.rows("impressions", "item_id, position, clicked") == [
        ("a", 2, True),
        ("b", 1, False),
    ]
    assert folder.rows("items", "title, text, category, price") == [("T", "x, y", "x", 3)]


def test_mind(folder):
    for split, user, day in (("train", "U1", 11), ("dev", "U2", 12)):
        line = f"1\t{user}\t11/{day}/2019 2:14:46 PM\t{'N3' * (day == 11)}\tN1-0 N2-1"
        folder.write(f"data/{split}/behaviors.tsv", line)
        folder.write(f"data/{split}/news.tsv", 'N1\tnews\tus\t"Bare quote\t\turl\t[]\t[]')
    start_layout(folder, "mind")
    assert folder.rows("impressions", "slate_id, item_id, clicked, position, hour(shown_at)") == [
        *(("1", "N1", False, None, 14), ("1", "N2", True, None, 14)),
        *(("1~U2|", "N1", False, None, 14), ("1~U2|", "N2", True, None, 14)),
    ]
    assert folder.rows("events", "user_id, item_id") == [("U1", "N3")]
    assert folder.values("items", "title") == ['"Bare quote']


def test_ebnerd(folder):
    at = datetime.fromisoformat("2023-05-20 10:00")
    slate = {"impression_id": 9, "user_id": 1, "impression_time": at, "next_read_time": 4}
    history = {"user_id": 1, "article_id_fixed": [7], "impression_time_fixed": [at.replace(day=1)]}
    article = {"article_id": 5, "title": "T", "category_str": "c", "published_time": at}
    for name, row in {
        "train/behaviors": slate | {"article_ids_inview": [5, 6], "article_ids_clicked": [6, 6]},
        "train/history": history,
        "validation/history": history | {"read_time_fixed": [1]},
        "articles": article | {"body": "B", "total_pageviews": 8},
    }.items():
        pl.DataFrame([row]).write_parquet(folder.write(f"data/{name}.parquet"))
    start_layout(folder, "ebnerd")
    assert folder.rows("impressions", "item_id, clicked") == [("5", False), ("6", True)]
    assert folder.values("events", "item_id") == ["7"]
    assert folder.rows("items", "columns('^(text|total.*)$')") == [("B",)]


def test_movielens(folder):
    ratings = ["userId,movieId,rating,timestamp", "1,1,4.0,964982703", "1,2,3.0,964982703"]
    folder.write("data/movies.csv", "movieId,title,genres", '1,"Toy, The",Comedy|Kids')
    start_layout(folder, "movielens", folder.write("data/ratings.csv", *ratings))
    assert folder.rows("events", "item_id, meaning") == [("1", "engagement"), ("2", "nothing")]
    assert folder.rows("items", "title, category") == [("Toy, The", "Comedy")]


@pytest.mark.parametrize(
    ("layout", "impressions", "random_impressions"),
    [("kuairand", 91_812, 0), ("obd", 20_000, 10_000)],
)
def test_public_logs(folder, public_data, layout, impressions, random_impressions):
    start_layout(folder, layout, public_data / layout)
    assert folder.rows("impressions", "count(*), count_if(is_random)") == [
        (impressions, random_impressions)
    ]
