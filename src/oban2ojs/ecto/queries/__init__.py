"""Ecto's queries: from the terms that build one to its SQL and the shape of its rows."""
