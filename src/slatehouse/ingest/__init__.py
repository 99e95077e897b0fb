"""Turns source files into the impressions, events, items and users of the lake."""
