"""Results as text, JSON, SARIF, Markdown and HTML."""
