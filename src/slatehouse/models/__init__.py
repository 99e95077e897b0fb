"""What is fitted at a cutoff: vectors, indexes, features and the ranker."""
