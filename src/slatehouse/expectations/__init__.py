"""The gates. DuckDB audits find offending rows, and Great Expectations judges what they find."""
