"""Online experiments: plans, assignment, interleaving and analysis."""
