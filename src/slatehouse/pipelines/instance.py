"""Dagster's usual SQLite storage, with its connections kept open. `dagster.yaml` names it.

Dagster opens the event log, compiles its SQL and syncs it to disk several times for each event,
which costs more than a small night's work once every gate is a check. The classes that this
extends are private, so it relies on the pin to one minor version of Dagster.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import dagster as dg
import sqlalchemy
from dagster._core.instance.ref import InstanceRef
from dagster._core.storage.event_log.sqlite.sqlite_event_log import SqliteEventLogStorage
from dagster._core.storage.sqlite import SQLITE_BUSY_TIMEOUT_SECONDS
from dagster._serdes import ConfigurableClassData

# Each run has a file of its own, and the UI may read hundreds.
MAX_OPEN_FILES = 4


class EventLog(SqliteEventLogStorage):
    def __init__(self, base_dir: str, inst_data: ConfigurableClassData | None = None) -> None:
        self._engines: dict[str, sqlalchemy.Engine] = {}
        super().__init__(base_dir, inst_data)

    def store_event(self, event: dg.EventLogEntry) -> None:
        super().store_event(event)
        # The UI follows a run by watching this file, and new rows wait in its write-ahead log.
        os.utime(self.path_for_shard(event.run_id))

    @contextmanager
    def _connect(self, shard: str) -> Iterator[sqlalchemy.Connection]:
        with self._db_lock:
            # Taken out and put back, so that the first is the least recently used.
            engine = self._engines.pop(shard) if shard in self._engines else self._open(shard)
            self._engines[shard] = engine
            if len(self._engines) > MAX_OPEN_FILES:
                self._engines.pop(next(iter(self._engines))).dispose()
            with engine.begin() as connection:
                yield connection

    def _open(self, shard: str) -> sqlalchemy.Engine:
        waiting = {"timeout": SQLITE_BUSY_TIMEOUT_SECONDS}
        engine = sqlalchemy.create_engine(self.conn_string_for_shard(shard), connect_args=waiting)
        # With a write-ahead log, this risks only the last events, and only in a power cut.
        sqlalchemy.event.listen(
            engine, "connect", lambda opened, _: opened.execute("pragma synchronous = normal")
        )
        if shard not in self._initialized_dbs:
            self._initdb(engine)
            self._initialized_dbs.add(shard)
        return engine

    def dispose(self) -> None:
        super().dispose()
        while self._engines:
            self._engines.popitem()[1].dispose()


class Instance(dg.DagsterInstance):
    """Any other `storage` that `dagster.yaml` asks for is left as it is."""

    config_defaults = staticmethod(InstanceRef.config_defaults)

    @staticmethod
    def config_schema() -> dict[str, Any]:
        return {}

    def __init__(self, *, event_storage: Any, **others: Any) -> None:
        if isinstance(event_storage, SqliteEventLogStorage):
            event_storage = EventLog(event_storage._base_dir, event_storage.inst_data)
        super().__init__(event_storage=event_storage, **others)
