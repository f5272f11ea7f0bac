"""One file per finding: its code, severity, explanation and check."""
