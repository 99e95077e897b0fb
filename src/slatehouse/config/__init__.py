"""Typed settings, one module an area."""
