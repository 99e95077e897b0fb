"""Looks for text in every file of a project, however the file encodes it."""

import sqlite3
from contextlib import closing

import pyarrow as pa
import pyarrow.parquet as pq


def files_holding(folder, text, but=()):
    return sorted(
        str(path.relative_to(folder))
        for path in folder.rglob("*")
        if path.is_file()
        and path.relative_to(folder).parts[0] not in but
        and (text in path.name or text.encode() in _content(path))
    )


def _content(path):
    raw = path.read_bytes()
    if raw.startswith(b"PAR1"):
        return raw + repr(pq.read_table(pa.BufferReader(raw)).to_pydict()).encode()
    if raw.startswith(b"ARROW1"):
        # Its buffers once decompressed, which may hold more than its values.
        columns = pa.ipc.open_file(raw).read_all().columns
        buffers = (b for column in columns for chunk in column.chunks for b in chunk.buffers())
        return raw + b"".join(buffer.to_pybytes() for buffer in buffers if buffer)
    if raw.startswith(b"SQLite format 3"):
        with closing(sqlite3.connect(path)) as database:
            return raw + "\n".join(database.iterdump()).encode()
    return raw
