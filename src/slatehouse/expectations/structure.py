"""Rules that follow from a table's declaration."""

from slatehouse.expectations.evidence import ReleaseEvidence
from slatehouse.expectations.rule import Offenders, ReleaseRule, Rule
from slatehouse.lake.database import parquet_source, quote_name
from slatehouse.lake.table import Table


def structure_rules(*tables: Table) -> tuple[ReleaseRule, ReleaseRule]:
    def find_malformed(evidence: ReleaseEvidence) -> Offenders:
        return Offenders.together(_malformed(evidence, table) for table in tables)

    def find_repeated(evidence: ReleaseEvidence) -> Offenders:
        return Offenders.together(_repeated(evidence, table) for table in tables)

    keys = " or ".join(f"{', '.join(table.key)} in {table.name}" for table in tables)
    return (
        Rule(
            "columns_are_as_declared",
            "Columns have their declared types, required values are present, numbers are finite "
            "and every row carries this release's id and cutoff.",
            find_malformed,
        ),
        Rule("key_is_unique", f"No two rows share {keys}.", find_repeated),
    )


def repeated_keys(rows: str, key: tuple[str, ...]) -> str:
    columns = ", ".join(map(quote_name, key))
    return f"select {columns}, count(*) as times from {rows} group by {columns} having times > 1"


def _malformed(evidence: ReleaseEvidence, table: Table) -> Offenders:
    connection, files = evidence.database.connection, evidence.release.files(table)
    if not files:
        return Offenders.of([{"table": table.name, "problem": "it has no files"}])
    staged = connection.sql(f"from {parquet_source(files)}")
    types = dict(zip(staged.columns, staged.types, strict=True))
    if mistyped := [
        {"table": table.name, "column": c.name, "problem": f"it is absent or not {c.type}"}
        for c in table.columns
        if c.name not in types or types[c.name] != connection.sqltype(c.type)
    ]:
        return Offenders.of(mistyped)
    tests = [
        "release_id != $release_id",
        "cutoff != $cutoff",
        *(f"{quote_name(c.name)} is null" for c in table.columns if c.is_required),
        *(f"not isfinite({quote_name(c.name)})" for c in table.columns if c.type == "double"),
    ]
    return evidence.offenders(
        f"from {table.name} where {' or '.join(tests)}", release_id=evidence.release.release_id
    )


def _repeated(evidence: ReleaseEvidence, table: Table) -> Offenders:
    """Shards hold different users, so each is checked alone, in little memory."""
    shards = [parquet_source([path]) for path in evidence.release.files(table)]
    owner = quote_name(table.key[0])
    owners = " union all ".join(f"select distinct {owner} from {shard}" for shard in shards)
    if len(shards) < 2 or evidence.offenders(repeated_keys(f"({owners})", table.key[:1])).count:
        shards = [table.name]
    return Offenders.together(
        evidence.offenders(repeated_keys(shard, table.key))
        for shard in shards
        if evidence.database.may_repeat(shard, table.key)
    )
