"""The data lake: table declarations, atomic writes, cutoff views and releases."""
