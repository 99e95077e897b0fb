"""Exports to Redis. Each hash is filled under another key, and one transaction swaps them in."""

import redis

from slatehouse.lake.database import read_sql
from slatehouse.serving.edition import EXPORTED, Edition

PASSING_FAULTS = (redis.ConnectionError, redis.TimeoutError, redis.ReadOnlyError)
TIMEOUT_SECONDS = 30
BATCH_LISTS = 500
# What a killed export leaves behind goes by itself.
STAGING_SECONDS = 3600


class EvictedWhileWritingError(Exception):
    pass


def write(edition: Edition, url: str, name: str) -> None:
    timeouts = {"socket_timeout": TIMEOUT_SECONDS, "socket_connect_timeout": TIMEOUT_SECONDS}
    with redis.Redis.from_url(url, **timeouts) as client:
        swap = client.pipeline(transaction=True)
        for table in EXPORTED:
            key = f"{name}:{table.name}"
            staging = f"{key}:staging"
            count = _fill(client, staging, edition, f"serving/{table.name}_as_json")
            # Unlike the deletion that a rename implies, this does not stall readers.
            swap.unlink(key)
            if count:
                swap.rename(staging, key).persist(key)
        swap.execute()


def _fill(client: redis.Redis, key: str, edition: Edition, query: str) -> int:
    client.unlink(key)
    lists, count = edition.database.execute(read_sql(query)), 0
    while batch := lists.fetchmany(BATCH_LISTS):
        client.hset(key, mapping=dict(batch))
        client.expire(key, STAGING_SECONDS)
        count += len(batch)
    if client.hlen(key) != count:
        raise EvictedWhileWritingError
    return count
