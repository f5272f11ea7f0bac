"""Oban facts to the OJS plan, one file per concept."""
