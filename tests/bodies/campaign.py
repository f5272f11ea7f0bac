"""Compares many generated workers: `python -m tests.bodies.campaign COUNT [FIRST_SEED [FOLDER]]`.

Two in three use structs and ports, which Elixir answers. A batch that shows a difference
stays in FOLDER, with its Elixir, Python and Go.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from tests.bodies import generator, typed_generator
from tests.bodies.answered import AnsweredBatch
from tests.bodies.differential import differences

BATCH_SIZE = 250


def compare(seeds, folder, targets=("python", "go")):
    cases = [(typed_generator if seed % 3 else generator).generate(seed) for seed in seeds]
    batch = AnsweredBatch(cases, folder)
    expected = batch.elixir()
    # Erlang's compiler crashes on about one in a thousand, which leaves no answer to compare.
    refused = [case.module for case in cases if '"invalid"' in expected[case.module][0][-1]]
    if refused:
        print("left out, since Elixir could not compile them:", *refused)
    cases = [case for case in cases if case.module not in refused]
    with batch.serving(cases) as node:
        actual = {target: getattr(batch, target)(node.env) for target in targets}
    kept = [case for case in cases if all(_is_kept(case, one) for one in actual.values())]
    if kept:
        print("left out, since the tool leaves them to Elixir:", *(case.module for case in kept))
    cases = [case for case in cases if case not in kept]
    return [
        f"{target}: {line}"
        for target in targets
        for line in differences(cases, expected, actual[target])
    ]


def _is_kept(case, answers):
    """Every run asked Elixir for the whole worker, which this node does not hold."""
    return all(f"{case.module}.perform/1, which the" in run[-1] for run in answers[case.module])


def main(count, first_seed="0", folder=None):
    root = Path(folder or tempfile.mkdtemp())
    seeds = range(int(first_seed), int(first_seed) + int(count))
    failures = 0
    for start in range(0, len(seeds), BATCH_SIZE):
        part = seeds[start : start + BATCH_SIZE]
        found = compare(part, root / str(part[0]))
        failures += len(found)
        print(
            *found, f"seeds {part[0]} to {part[-1]}: {len(found)} differences", sep="\n", flush=True
        )
        if not found:
            shutil.rmtree(root / str(part[0]))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
