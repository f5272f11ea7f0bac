"""Where the tests find their inputs."""

from pathlib import Path

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples"
# Oracles, cases and schemas that live beside the checkout.
SHARED = ROOT.parent / "shared"
