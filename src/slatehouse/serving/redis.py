"""Exports to Redis. Each hash is filled under another key, and one transaction swaps them in."""

from collections.abc import Iterable, Iterator

import redis

from slatehouse.lake.database import read_sql
from slatehouse.serving.edition import EXPORTED, Edition

PASSING_FAULTS = (redis.ConnectionError, redis.TimeoutError, redis.ReadOnlyError)
TIMEOUT_SECONDS = 30
BATCH_LISTS = 500
# DuckDB cannot spill the lists that it gathers, so it gathers about this many rows at a time.
PIECE_ROWS = 1_000_000
# What a killed export leaves behind goes by itself.
STAGING_SECONDS = 3600


class EvictedWhileWritingError(Exception):
    pass


def write(edition: Edition, url: str, name: str) -> None:
    timeouts = {"socket_timeout": TIMEOUT_SECONDS, "socket_connect_timeout": TIMEOUT_SECONDS}
    with redis.Redis.from_url(url, **timeouts) as client:
        swap = client.pipeline(transaction=True)
        for table, view in EXPORTED.items():
            key = f"{name}:{table.name}"
            staging = f"{key}:staging"
            count = _fill(client, staging, _batches(edition, table.name, view))
            # Unlike the deletion that a rename implies, this does not stall readers.
            swap.unlink(key)
            if count:
                swap.rename(staging, key).persist(key)
        swap.execute()


def _batches(edition: Edition, table_name: str, view: str) -> Iterator[list[tuple[str, str]]]:
    database, query = edition.database, read_sql(f"serving/{table_name}_as_json")
    pieces = 1 + database.select(f"select count(*) from {view}").item() // PIECE_ROWS
    for piece in range(pieces):
        lists = database.execute(query, piece=piece, pieces=pieces)
        while batch := lists.fetchmany(BATCH_LISTS):
            yield batch


def _fill(client: redis.Redis, key: str, batches: Iterable[list[tuple[str, str]]]) -> int:
    client.unlink(key)
    count = 0
    for batch in batches:
        client.hset(key, mapping=dict(batch))
        client.expire(key, STAGING_SECONDS)
        count += len(batch)
    if client.hlen(key) != count:
        raise EvictedWhileWritingError
    return count
