"""Gives back the memory of a stage that has ended."""

import gc
import sys

# About 100 MB. Below it, the search for garbage costs more than it is worth.
_MANY_BLOCKS = 1_000_000


def release() -> None:
    """A stage's parts refer to each other, so they outlive it until the collector looks."""
    if sys.getallocatedblocks() > _MANY_BLOCKS:
        gc.collect()
