"""Finds an input's files, and tells them apart by content."""

import glob
import gzip
import hashlib
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import BufferedIOBase
from itertools import takewhile
from pathlib import Path, PurePath, PurePosixPath
from tempfile import TemporaryDirectory

from slatehouse.errors import UserError
from slatehouse.ingest.s3 import SCHEME, S3Object, list_objects

Source = Path | S3Object

# Rotation appends a number or a date, as in clicks.csv.1.gz.
_DATA_FILE = re.compile(r"\.(parquet|pq|csv|tsv|jsonl|ndjson|json)([.-][\d-]+)?(\.gz)?$", re.I)
_UNFINISHED_FILE = re.compile(r"^[.~]|^_[A-Za-z]+$|\.(tmp|temp|part|partial|crdownload)$", re.I)


class UnfinishedFileError(Exception):
    """A file looks half written, so it waits for a later run."""


def find_sources(root: Path, path: str) -> Sequence[Source]:
    """As `find_files`, for a path that may be in S3."""
    if not path.startswith(SCHEME):
        return find_files(root, path)
    patterns = _alternatives(path.removeprefix(SCHEME).rstrip("/"))
    return sorted({found for pattern in patterns for found in _find_objects(pattern)})


def find_files(root: Path, path: str) -> list[Path]:
    """The files that a file name, folder or glob stands for. `**` and `{a,b}` work in a glob."""
    target = root / Path(path).expanduser()
    if target.exists():
        matches = [target]
    else:
        matches = [
            root / match
            for pattern in _alternatives(str(Path(path).expanduser()))
            for match in glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207
            if not _UNFINISHED_FILE.search(Path(match).name)
        ]
    files = {match for match in matches if match.is_file()}
    for folder in filter(Path.is_dir, matches):
        files.update(
            file
            for file in folder.rglob("*")
            if _is_data(file.relative_to(folder)) and file.is_file()
        )
    return sorted(file for file in files if not file.is_relative_to(root / "data_lake"))


def _find_objects(pattern: str) -> Iterator[S3Object]:
    from fsspec.utils import glob_translate

    fixed = "/".join(takewhile(lambda part: not glob.has_magic(part), pattern.split("/")))
    # Within a name, `**` is `*`, as it is on a disk.
    matches = re.compile(glob_translate(re.sub(r"(?<=[^/])\*{2,}|\*{2,}(?=[^/])", "*", pattern)))
    for found in list_objects(fixed):
        path = PurePosixPath(found.path)
        is_hidden = "/." in found.path.removeprefix(fixed)
        is_named = matches.match(found.path) and not _UNFINISHED_FILE.search(path.name)
        folders = (folder for folder in path.parents if matches.match(str(folder)))
        if not is_hidden and (is_named or any(_is_data(path.relative_to(f)) for f in folders)):
            yield found


def _is_data(within_folder: PurePath) -> bool:
    is_hidden = any(part[0] in "._~" for part in within_folder.parts)
    return not is_hidden and bool(_DATA_FILE.search(within_folder.name))


def _alternatives(pattern: str) -> list[str]:
    braces = re.search(r"\{([^{}]*,[^{}]*)\}", pattern)
    if not braces:
        return [pattern]
    before, after = pattern[: braces.start()], pattern[braces.end() :]
    return [p for choice in braces[1].split(",") for p in _alternatives(before + choice + after)]


def stamp_of(file: Source) -> str:
    """Changes whenever the file is written, even by a copy that keeps modification times."""
    if isinstance(file, S3Object):
        return file.stamp
    status = file.stat()
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"


@contextmanager
def on_disk(source: Source, scratch: Path) -> Iterator[Path]:
    """The file itself, or a copy under `scratch` that lasts as long as the block."""
    if isinstance(source, Path):
        yield source
        return
    scratch.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=scratch) as folder:
        # The end of a name tells the format. A whole key may be too long for a file's name.
        copy = Path(folder) / f"object-{PurePosixPath(source.path).name[-50:]}"
        if not source.download(copy):
            raise UnfinishedFileError("it was replaced while it was read")
        yield copy


@contextmanager
def open_content(file: Path) -> Iterator[BufferedIOBase]:
    """A file's bytes, unzipped."""
    try:
        with (gzip.open if file.suffix.lower() == ".gz" else open)(file, "rb") as content:
            yield content
    except EOFError:
        raise UnfinishedFileError("its gzip stream is cut short") from None
    except (gzip.BadGzipFile, zlib.error, PermissionError) as error:
        raise UserError(f"Cannot read {file}: {error}") from None


def digest_of(file: Path) -> str:
    """The same for the same content, whatever its name and whether or not it is gzipped."""
    with open_content(file) as content:
        return hashlib.file_digest(content, "sha256").hexdigest()[:32]
