"""Terms to the body IR that both targets share."""
