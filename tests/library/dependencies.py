"""The answers of real dependencies, which the tests replay without them.

To record one file of dependency_cases/ again, with its library on ERL_LIBS, and for Timex with
Elixir 1.18 on the path:

    python -m tests.library.dependencies record NAME

`decimal3` records the cases of `decimal` with Decimal 3. For a longer run that records nothing:

    python -m tests.library.dependencies compare NAME SAMPLES [SEED]
"""

import base64
import gzip
import json
import sys
import tempfile
from pathlib import Path

from oban2ojs.stdlib import timex_formats
from oban2ojs.stdlib.dependency_entries import DECIMAL_3_DIGITS, WITH_PRECISION
from tests.library.differential import ask_elixir, compare, report
from tests.library.expansion import expand_cases

CASES = Path(__file__).with_name("dependency_cases")
ANSWERS = Path(__file__).with_name("dependency_answers")
_SAMPLES = 4
# The starts of two terms in Erlang's external format.
_SMALL_INTEGER, _BINARY = b"\x83a", b"\x83m"


def _constant(encoded):
    return ["constant", base64.b64encode(encoded).decode()]


def _as_lowered(tree, is_decimal_3):
    """The calls as lower/dependency_calls.py rewrites them."""
    if not isinstance(tree, list):
        return tree
    tree = [_as_lowered(part, is_decimal_3) for part in tree]
    if tree[:1] != ["call"]:
        return tree
    qualified, args = tree[1].rpartition("/")[0], tree[2:]
    module, _, name = qualified.rpartition(".")
    if module == "Timex" and name.startswith("format"):
        written = base64.b64decode(args[1][1])[len(_BINARY) + 4 :].decode()
        layout = timex_formats.as_strftime(written, len(args) == 3).encode()
        qualified = qualified.replace("format", "strftime")
        args = [args[0], _constant(_BINARY + len(layout).to_bytes(4) + layout)]
    elif module == "Decimal" and is_decimal_3 and name in WITH_PRECISION:
        args.append(_constant(_SMALL_INTEGER + bytes([DECIMAL_3_DIGITS])))
    return ["call", f"{qualified}/{len(args)}", *args]


def ask(name, folder, samples=_SAMPLES, seed=0):
    cases = expand_cases(samples, seed, [CASES / f"{name.removesuffix('3')}.txt"])
    cases = [case for case in cases if not (case.misuse and "Timex.format" in case.source)]
    if name == "decimal3":  # the lowering fills in the arguments that these leave out
        cases = [case for case in cases if "Decimal.round" not in case.source or ":" in case.source]
    return [
        {
            "case": list(case._replace(template="")),
            "answers": row["answers"],
            "tree": _as_lowered(row["tree"], name == "decimal3"),
        }
        for case, row in zip(cases, ask_elixir(cases, folder), strict=True)
    ]


def recorded(name):
    return json.loads(gzip.decompress((ANSWERS / f"{name}.json.gz").read_bytes()))


def recorded_answers():
    names = sorted(path.name.partition(".")[0] for path in ANSWERS.iterdir())
    return [row for name in names for row in recorded(name)]


def main(action, name, *numbers):
    with tempfile.TemporaryDirectory() as asking, tempfile.TemporaryDirectory() as comparing:
        rows = ask(name, Path(asking), *map(int, numbers))
        if action == "record":
            data = gzip.compress(json.dumps(rows).encode(), mtime=0)
            (ANSWERS / f"{name}.json.gz").write_bytes(data)
        return report(compare([], Path(comparing), rows))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
