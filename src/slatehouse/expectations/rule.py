"""What a gate is, and what it finds."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

from slatehouse.lake.table import Table

if TYPE_CHECKING:
    import pandas as pd

    from slatehouse.expectations.evidence import Evidence, ReleaseEvidence

SAMPLE_ROWS = 5
REPORT_BUG = "Undo any change to this stage's code or files; if there is none, report a bug."

Row = Mapping[str, Any]
E_contra = TypeVar("E_contra", bound="Evidence", contravariant=True)


@dataclass(frozen=True)
class Offenders:
    count: int
    sample: Sequence[Row]

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Offenders":
        return cls(len(rows), rows[:SAMPLE_ROWS])

    @classmethod
    def together(cls, found: Iterable["Offenders"]) -> "Offenders":
        every = list(found)
        sample = [row for offenders in every for row in offenders.sample]
        return cls(sum(offenders.count for offenders in every), sample[:SAMPLE_ROWS])


@dataclass(frozen=True)
class Expected:
    """Rows that an expectation of the team's own is to judge."""

    rows: "pd.DataFrame"
    expectation: str
    kwargs: Mapping[str, Any]


@dataclass(frozen=True)
class Rule(Generic[E_contra]):
    name: str
    statement: str
    find: Callable[[E_contra], Offenders | Expected]
    advice: str = REPORT_BUG


ReleaseRule: TypeAlias = "Rule[ReleaseEvidence]"


def audit(query: str, **parameters: Any) -> Callable[["Evidence"], Offenders]:
    """Every row that `sql/audits/<query>.sql` returns breaks the rule."""
    return lambda evidence: evidence.audit(query, **parameters)


@dataclass(frozen=True)
class Suite:
    """The rules that guard one asset. Its verdict holds only for the files that it names."""

    stage: str
    rules: tuple[ReleaseRule, ...]
    tables: tuple[Table, ...] = ()
    parts: tuple[str, ...] = ()
    """Folders under the release's models."""
    views: Mapping[str, str] = field(default_factory=dict)
    """Selects by name, through which several suites share an audit."""
    waits_for: tuple[str, ...] = ()
    """Assets that it reads and that do not precede its own."""


@dataclass(frozen=True)
class Outcome:
    """A row of `check_results`."""

    stage: str
    rule: str
    passed: bool
    offending_count: int | None
    offending_rows: str
    message: str
