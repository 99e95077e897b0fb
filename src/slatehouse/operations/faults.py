"""Tells a fault that may pass from one that would only happen again."""

import errno
import os

import duckdb

from slatehouse.errors import GateError, PassingError, UserError, causes_of

# DuckDB and the S3 client give no error number, so faults are known by their words.
_PASSING_WORDS = (
    *map(os.strerror, (errno.EIO, errno.ESTALE, errno.EAGAIN, errno.EBUSY, errno.EMFILE)),
    *(
        "NETWORK_CONNECTION",
        "REQUEST_TIMEOUT",
        "SERVICE_UNAVAILABLE",
        "SLOW_DOWN",
        "INTERNAL_FAILURE",
    ),
)


def may_pass(error: BaseException) -> bool:
    return not isinstance(error, GateError | UserError) and any(
        isinstance(cause, PassingError | ConnectionError | TimeoutError)
        or (
            isinstance(cause, OSError | duckdb.IOException)
            and any(words in str(cause) for words in _PASSING_WORDS)
        )
        for cause in causes_of(error)
    )
