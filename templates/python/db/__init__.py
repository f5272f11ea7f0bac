"""Ecto on PostgreSQL, as far as this project uses it. Values are those of `ex`."""
