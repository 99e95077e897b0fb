"""A site whose users have known preferences, for the demo, tests and benchmarks."""
