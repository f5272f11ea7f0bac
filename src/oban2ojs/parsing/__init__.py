"""Parses the Python and Go of a generated project, whether the tool or the user wrote it."""
