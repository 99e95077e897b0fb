"""Finds an input's files, and tells them apart by content."""

import glob
import gzip
import hashlib
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase
from pathlib import Path

from slatehouse.errors import UserError

# Rotation appends a number or a date, as in clicks.csv.1.gz.
_DATA_FILE = re.compile(r"\.(parquet|pq|csv|tsv|jsonl|ndjson|json)([.-][\d-]+)?(\.gz)?$", re.I)
_UNFINISHED_FILE = re.compile(r"^[.~]|^_[A-Za-z]+$|\.(tmp|temp|part|partial|crdownload)$", re.I)


class UnfinishedFileError(Exception):
    """A file looks half written, so it waits for a later run."""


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
            if _DATA_FILE.search(file.name)
            and not any(part[0] in "._~" for part in file.relative_to(folder).parts)
            and file.is_file()
        )
    return sorted(file for file in files if not file.is_relative_to(root / "data_lake"))


def _alternatives(pattern: str) -> list[str]:
    braces = re.search(r"\{([^{}]*,[^{}]*)\}", pattern)
    if not braces:
        return [pattern]
    before, after = pattern[: braces.start()], pattern[braces.end() :]
    return [p for choice in braces[1].split(",") for p in _alternatives(before + choice + after)]


def stamp_of(file: Path) -> str:
    """Changes whenever the file is written, even by a copy that keeps modification times."""
    status = file.stat()
    return f"{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"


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
