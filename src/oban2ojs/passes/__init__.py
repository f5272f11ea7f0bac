"""IR to IR: the decisions that both targets share."""
