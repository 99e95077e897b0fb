"""Text that a spreadsheet would run as a formula. Python and DuckDB read these patterns alike."""

FORMULA_START = r"^[=+\-@\t\r]"
# These start the same way, and are harmless.
SIGNED_NUMBER = r"[+-][0-9]+(\.[0-9]+)?"
