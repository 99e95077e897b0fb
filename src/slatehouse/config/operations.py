"""Settings for when runs happen, where lists go and how long things are kept."""

from typing import Annotated, Literal

from pydantic import Field

from slatehouse.config.section import Section

Cron = Annotated[str, Field(pattern=r"^\S+( \S+){4}$")]
Target = Literal["parquet", "jsonl", "csv", "postgres", "redis"]


class Schedule(Section):
    """Times are in the project's time zone."""

    cron: Cron = "0 3 * * *"
    """When the schedule builds the day just ended."""
    ready_file: str | None = Field(default=None, pattern=r"\{day\}")
    """Such as `logs/{day}/_SUCCESS`. If set, a night waits for this file instead of for `cron`."""
    takedown_cron: Cron = "30 * * * *"
    """When new files are ingested, and blocked or expired items leave the live lists."""
    refresh_cron: Cron | None = None
    """When lists are refreshed with last night's models, such as `0 * * * *`. Unset: never."""
    catch_up_nights: int = Field(default=3, ge=0)
    """The most missed nights that are built before the newest."""
    retries: int = Field(default=2, ge=0, le=10)
    """Further tries of a step after a passing fault, such as a lost connection."""
    retry_seconds: float = Field(default=15, ge=0)
    """The wait before the first of them. It doubles each time."""
    stale_hours: float = Field(default=30, ge=1)
    """Live lists older than this are shown as stale."""


class Export(Section):
    to: tuple[Target, ...] = ()
    """Where every release that goes live is sent: parquet, jsonl, csv, postgres or redis."""
    folder: str = Field(default="exports", min_length=1)
    """For the files, relative to the project."""
    name: str = Field(default="slatehouse", pattern=r"^[a-z_][a-z0-9_]{0,62}$")
    """The PostgreSQL schema, and the prefix of the Redis keys."""


class Retention(Section):
    releases: int = Field(default=30, ge=2)
    """The newest releases that keep their lists and models. Older ones keep their metrics."""
    log_days: int | None = Field(default=None, ge=1)
    """Delete ingested logs from this long before the newest release. Unset: keep them all."""
