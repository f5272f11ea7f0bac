"""Terms to Oban facts: workers, inserts, configuration, cron and workflows."""
