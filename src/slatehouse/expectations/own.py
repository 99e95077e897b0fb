"""The team's own gates, from `[gates.own]`."""

from functools import partial

from slatehouse.config.gates import Gates, OwnExpectation
from slatehouse.expectations.evidence import ReleaseEvidence
from slatehouse.expectations.rule import Expected, Offenders, ReleaseRule, Rule


def own_rules(config: Gates) -> tuple[ReleaseRule, ...]:
    return tuple(
        Rule(
            name,
            f"The rows of `{own.query}` meet {own.expectation} with {own.kwargs}."
            if own.expectation
            else f"`{own.query}` finds no rows.",
            partial(_find, own),
            "This gate is the project's own; it is under [gates.own] in slatehouse.toml.",
        )
        for name, own in config.own.items()
    )


def _find(own: OwnExpectation, evidence: ReleaseEvidence) -> Offenders | Expected:
    connection = evidence.database.connection
    statements = connection.extract_statements(own.query)
    if [statement.type.name for statement in statements] != ["SELECT"]:
        raise ValueError("the query must be one select")
    rows = connection.sql(own.query)
    if own.expectation:
        return Expected(rows.df(), own.expectation, own.kwargs)
    rows.create_view("own_rows")
    return evidence.offenders("from own_rows")
