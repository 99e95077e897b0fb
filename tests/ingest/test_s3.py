"""Logs in S3, against a real server on loopback. These skip unless `minio` is on PATH:

micromamba create -y -p DIR -c conda-forge minio-server && export PATH=DIR/bin:$PATH
"""

import gzip
import os
import shutil
import socket
import subprocess
import time
from http.client import HTTPConnection
from itertools import count

import pytest
from pyarrow.fs import S3FileSystem

from slatehouse.cli.init import init
from slatehouse.config.loading import validate
from slatehouse.errors import UserError
from slatehouse.ingest.run import ingest
from slatehouse.ingest.s3 import S3Object, connection_options
from slatehouse.ingest.sources import UnfinishedFileError, find_files, find_sources, on_disk
from slatehouse.project import Project
from tests.ingest.support import SHOWN
from tests.sites import slatehouse

ACCESS_KEY, SECRET_KEY = "reader-access-key", "reader-s3cr3t-key"
ENVIRONMENT = {
    "AWS_ACCESS_KEY_ID": ACCESS_KEY,
    "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
    "AWS_SESSION_TOKEN": "",
    "AWS_REGION": "us-east-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "no_proxy": "127.0.0.1",
}
BUCKET_NUMBERS = count()


def is_ready(port):
    connection = HTTPConnection("127.0.0.1", port)
    try:
        connection.request("GET", "/minio/health/cluster")
        return connection.getresponse().status == 200
    except ConnectionError:
        return False
    finally:
        connection.close()


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    if not (minio := shutil.which("minio")):
        pytest.skip("minio is not on PATH")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    home = tmp_path_factory.mktemp("minio")
    environment = {
        "HOME": home,
        "MINIO_ROOT_USER": ACCESS_KEY,
        "MINIO_ROOT_PASSWORD": SECRET_KEY,
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
    }
    command = [minio, "server", "--quiet", "--address", f"127.0.0.1:{port}", home / "data"]
    with subprocess.Popen(command, env=environment) as server:
        try:
            give_up_at = time.monotonic() + 120
            while not is_ready(port):
                assert server.poll() is None and time.monotonic() < give_up_at
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            server.kill()


class Bucket:
    def __init__(self):
        self.name = f"logs-{next(BUCKET_NUMBERS)}"
        self.url = f"s3://{self.name}"
        self.store = S3FileSystem(**connection_options(os.environ), allow_bucket_creation=True)
        self.store.create_dir(self.name)

    def write(self, key, *lines):
        content = "".join(f"{line}\n" for line in lines).encode()
        with self.store.open_output_stream(f"{self.name}/{key}", compression=None) as stream:
            stream.write(gzip.compress(content) if key.endswith(".gz") else content)


@pytest.fixture
def bucket(endpoint, monkeypatch):
    for name, value in (ENVIRONMENT | {"AWS_ENDPOINT_URL_S3": endpoint}).items():
        monkeypatch.setenv(name, value)
    return Bucket()


def test_only_new_and_changed_objects_are_downloaded(bucket, folder, monkeypatch):
    downloaded, download = [], S3Object.download

    def counted(self, target):
        downloaded.append(self.path.rpartition("/")[2])
        return download(self, target)

    monkeypatch.setattr(S3Object, "download", counted)
    folder.settings["impressions.path"] = f"{bucket.url}/shown"
    bucket.write("shown/2024-03-01.csv", SHOWN, "u,wrong,2024-03-01 10:00,0")
    bucket.write("shown/it's day 2.csv.gz", SHOWN, "u,007,2024-03-02 10:00,1")
    assert [folder.ingest().files_read for _ in range(2)] == [2, 0]
    bucket.write("shown/2024-03-01.csv", SHOWN, "u,right,2024-03-01 10:00,0")
    folder.ingest()
    assert downloaded == ["2024-03-01.csv", "it's day 2.csv.gz", "2024-03-01.csv"]
    assert folder.values("impressions", "item_id") == ["007", "right"]
    assert not list(folder.root.rglob("object-*"))


def test_a_path_finds_what_it_would_on_disk(bucket, folder):
    for key in (
        *("a/1.csv", "a/2.csv.gz", "a/3.csv.tmp", "a/notes.txt", "a/_SUCCESS", "ab/4.csv"),
        *("a/day=1/5.parquet", "a/_temporary/6.csv", "a/.staging/7.csv", "b/8.jsonl"),
    ):
        bucket.write(key, "x")
        folder.write(key, "x")
    for path, files in {
        "a": 3,
        "a/": 3,
        "a/notes.txt": 1,
        "a/*.csv*": 2,
        "a/**.csv": 1,
        "**/*.csv": 3,
        "a/day=*": 1,
        "{a,b}/*.{csv,jsonl}": 2,
        "absent/*.csv": 0,
    }.items():
        local = [file.relative_to(folder.root) for file in find_files(folder.root, path)]
        found = find_sources(folder.root, f"{bucket.url}/{path}")
        assert set(map(str, found)) == {f"{bucket.url}/{file}" for file in local}, path
        assert len(found) == files, path


def test_an_object_replaced_while_it_is_read_waits(bucket, tmp_path):
    class ReplacedOnceOpen:
        versions = count(1)

        def open_input_file(self, path):
            opened = bucket.store.open_input_file(path)
            bucket.write("a.csv", next(self.versions))
            return opened

    bucket.write("a.csv", 0)
    source = S3Object(f"{bucket.name}/a.csv", "", ReplacedOnceOpen())
    with pytest.raises(UnfinishedFileError, match="replaced"), on_disk(source, tmp_path):
        pass


def test_a_project_reads_s3_and_never_shows_or_stores_the_keys(bucket, tmp_path, monkeypatch):
    bucket.write("films/ratings.csv", "userId,movieId,rating,timestamp", "1,10,5,1709287200")
    bucket.write("films/movies.csv", "movieId,title,genres", "10,Dune,Drama")
    init(tmp_path, f"{bucket.url}/films/", layout="movielens")
    project = Project.load(tmp_path)
    ingest(project)
    rated = "select title from events join items using (item_id)"
    assert project.lake.open(["events", "items"]).select(rated).item() == "Dune"

    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", f"{SECRET_KEY}-mistyped")
    failed = slatehouse(tmp_path, "run", status=1)
    assert f"Cannot read {bucket.url}/films" in failed.stderr
    written = [path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()]
    for text in (*written, f"{failed.stdout}{failed.stderr}".encode()):
        assert ACCESS_KEY.encode() not in text and SECRET_KEY.encode() not in text


@pytest.mark.parametrize("path", ["s3://no-such-bucket/*.csv", "s3://*/a.csv", "s3://logs//a"])
def test_a_path_that_leads_nowhere_is_a_usage_error(bucket, folder, path):
    folder.settings["impressions.path"] = path
    with pytest.raises(UserError, match="s3://"):
        folder.ingest()


def test_keys_are_searched_for_only_on_request():
    """These options go to no client."""
    for environment in ({}, {"AWS_ACCESS_KEY_ID": "a"}, {"AWS_EC2_METADATA_DISABLED": "true"}):
        with pytest.raises(UserError, match="AWS_SECRET_ACCESS_KEY"):
            connection_options(environment)
    assert "access_key" not in connection_options({"AWS_EC2_METADATA_DISABLED": "false"})


def test_keys_in_a_path_are_refused_and_not_repeated():
    with pytest.raises(UserError, match="in the environment") as refusal:
        validate({"impressions": {"path": f"s3://{ACCESS_KEY}:{SECRET_KEY}@logs/a.csv"}})
    assert SECRET_KEY not in str(refusal.value)
