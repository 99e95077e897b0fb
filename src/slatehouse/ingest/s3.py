"""Lists and downloads objects in S3-compatible storage."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from slatehouse.errors import UserError

SCHEME = "s3://"
# The client's own default of 3 seconds gives up on a busy server.
TIMEOUT_SECONDS = 30
RANGE_BYTES = 32 * 2**20


@dataclass(frozen=True, order=True)
class S3Object:
    path: str
    """The bucket and the key."""
    stamp: str
    store: Any = field(compare=False, repr=False)

    def __str__(self) -> str:
        return SCHEME + self.path

    def download(self, target: Path) -> bool:
        """False if it was replaced meanwhile. It comes in ranges, so the copy may then be a mix."""
        with _reading(self.path), self.store.open_input_file(self.path) as content:
            with target.open("wb") as copy:
                shutil.copyfileobj(content, copy, RANGE_BYTES)
            with self.store.open_input_file(self.path) as latest:
                return bool(latest.metadata() == content.metadata())


def list_objects(path: str) -> list[S3Object]:
    """The object at this bucket and key, or all those below it."""
    from pyarrow.fs import FileSelector, S3FileSystem

    if not path:
        raise UserError(f"An S3 path starts with a bucket's exact name, as in {SCHEME}logs/*.csv.")
    with _reading(path):
        store = S3FileSystem(**connection_options(os.environ))
        found = [store.get_file_info(path)]
        if not found[0].is_file:
            found = store.get_file_info(FileSelector(path, allow_not_found=True, recursive=True))
    return [S3Object(f.path, f"{f.size}-{f.mtime_ns}", store) for f in found if f.is_file]


def connection_options(environment: Mapping[str, str]) -> dict[str, Any]:
    """Given no keys, the client would ask the instance metadata address, so that is by request."""

    def given(*names: str) -> str | None:
        return next(filter(None, map(environment.get, names)), None)

    options: dict[str, Any] = {
        "endpoint_override": given("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"),
        "region": given("AWS_REGION", "AWS_DEFAULT_REGION"),
        "connect_timeout": TIMEOUT_SECONDS,
        "request_timeout": TIMEOUT_SECONDS,
    }
    keys = {"access_key": given("AWS_ACCESS_KEY_ID"), "secret_key": given("AWS_SECRET_ACCESS_KEY")}
    if all(keys.values()):
        return options | keys | {"session_token": given("AWS_SESSION_TOKEN")}
    if environment.get("AWS_EC2_METADATA_DISABLED", "").lower() == "false":
        return options
    raise UserError(
        "To read from S3, set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. To use a profile or the "
        "machine's role instead, set AWS_EC2_METADATA_DISABLED=false."
    )


@contextmanager
def _reading(path: str) -> Iterator[None]:
    from pyarrow import ArrowInvalid

    try:
        yield
    except ArrowInvalid as error:
        raise UserError(f"Cannot read {SCHEME}{path}: {error}") from None
    except OSError as error:
        raise OSError(f"Cannot read {SCHEME}{path}: {error}") from None
