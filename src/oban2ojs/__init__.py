"""Move an Elixir application's Oban jobs to Open Job Spec."""

__version__ = "0.7.0"
