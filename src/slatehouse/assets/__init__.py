"""Thin Dagster wrappers, one module a stage. They import heavy libraries only when run."""
