"""Parses the Python and Go of a generated project, with the user's edits."""
