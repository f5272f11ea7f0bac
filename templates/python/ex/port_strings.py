"""Where each port has strings for atoms. oban2ojs reads it back, so written ports keep these."""

# By port: a checksum of its signature, and the paths into its arguments.
PORT_STRINGS: dict[str, tuple[str, list[str]]] = {}
