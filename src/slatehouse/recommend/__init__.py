"""The one path that makes lists: sources, filters, scorer, selector, exploration."""
