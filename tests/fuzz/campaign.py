"""Fuzzes the whole tool: `python -m tests.fuzz.campaign COUNT`.

Mutants are converted many to an application. Those that show a fault are printed with it.
"""

import argparse
import gc
import re
import sys
import tempfile
import time
import traceback
from collections import Counter
from pathlib import Path

from tests.fuzz.checks import check
from tests.fuzz.mutation import mutant

_MUTANT_NUMBER = re.compile(r"[nN]_?(\d+)")


def fuzz(mutants, folder, vet=True):
    """The counts of the clean mutants, and a (mutants, traceback) pair for each fault."""
    if not mutants:
        return Counter(), []
    try:
        return check(mutants, folder, vet), []
    except Exception:
        fault = traceback.format_exc(limit=-6)
    counts, faults = Counter(), []
    for part in _split(mutants, fault):
        more_counts, more_faults = fuzz({n: mutants[n] for n in part}, folder, vet)
        counts += more_counts
        faults += more_faults
    # A fault that no part shows comes from the mutants together.
    return (counts, faults) if faults else (Counter(), [(mutants, fault)])


def _split(mutants, fault):
    """Each mutant that the fault names and then the rest, or else two halves."""
    numbers = list(mutants)
    if len(numbers) == 1:
        return []
    if named := sorted(mutants.keys() & map(int, _MUTANT_NUMBER.findall(fault))):
        return [*([number] for number in named), [n for n in numbers if n not in named]]
    return [numbers[: len(numbers) // 2], numbers[len(numbers) // 2 :]]


def describe(faults):
    return "".join(
        f"FAULT in mutants {list(mutants)}\n{fault}"
        + "".join(f"--- mutant {n}\n{text}\n" for n, text in list(mutants.items())[:4])
        for mutants, fault in faults
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int)
    parser.add_argument("--seed", default="0")
    parser.add_argument("--first", type=int, default=0, help="the number of the first mutant")
    parser.add_argument("--batch", type=int, default=500, help="mutants in one application")
    parser.add_argument(
        "--vet-every",
        type=int,
        default=1,
        metavar="N",
        help="run `go vet` on every Nth application, and only Go's type checker on the others",
    )
    options = parser.parse_args()
    gc.set_threshold(200_000)
    numbers = range(options.first, options.first + options.count)
    total, failed, started = Counter(), 0, time.monotonic()
    with tempfile.TemporaryDirectory(prefix="oban2ojs-fuzz-") as folder:
        for start in range(0, len(numbers), options.batch):
            batch = {n: mutant(options.seed, n) for n in numbers[start : start + options.batch]}
            vet = start // options.batch % options.vet_every == 0
            counts, faults = fuzz(batch, Path(folder, "batch"), vet)
            total += counts
            failed += len(faults)
            clean = ", ".join(f"{count} {what}" for what, count in total.items())
            progress = f"{time.monotonic() - started:.0f} s: {failed} faults; clean: {clean}"
            print(describe(faults) + progress, flush=True)
    return int(failed > 0)


if __name__ == "__main__":
    sys.exit(main())
