from pathlib import Path

from slatehouse.expectations.suites import SUITES


def test_the_manual_lists_every_gate():
    manual = (Path(__file__).parents[2] / "docs" / "gates.md").read_text()
    rules = {rule.name for suite in SUITES for rule in suite.rules}
    assert {rule for rule in rules if f"| `{rule}` |" not in manual} == set()
