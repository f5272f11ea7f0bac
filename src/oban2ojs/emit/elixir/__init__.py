"""The Elixir target: a bridge that sends a running application's jobs to OJS."""
