"""The plan and the body IR to the files of a target."""
