"""Erases people from a project. Every step can be repeated, so a second try finishes the first."""
