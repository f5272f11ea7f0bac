"""The call graph of the whole application, and what each function reaches through it."""
