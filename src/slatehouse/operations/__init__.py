"""Running a project from day to day: refreshes, rollbacks, retention, erasure and status."""
