"""How much of the public applications' handlers is typed: `python -m tests.inference.shares`.

A line of code is one with a letter or a digit, other than an import, a comment or a docstring.
"""

import ast
import re
from collections import Counter

from oban2ojs import ir, pipeline
from oban2ojs.ir import types as ty
from oban2ojs.passes.inference.lattice import parts
from tests.support.projects import CORPUS_APPS, corpus_app

DYNAMIC = {
    "go": re.compile(r"\bex\.|\b(any|panic)\b"),
    "python": re.compile(r"\bex\.|\b(field|text|truthy|Struct|Atom|Term)\b"),
}
_FAILURES = ("error", "cancel", "discard", "snooze")


def go_lines(text):
    code = re.sub(r"\Apackage \w+\n+(import \(.*?\)|import [^\n]*)?", "", text, flags=re.S)
    return [line for line in code.splitlines() if not line.lstrip().startswith("//")]


def python_lines(text):
    left_out = set()
    for node in ast.walk(ast.parse(text)):
        is_docstring = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if is_docstring or isinstance(node, ast.Import | ast.ImportFrom):
            left_out.update(range(node.lineno, node.end_lineno + 1))
    lines = (line for at, line in enumerate(text.splitlines(), 1) if at not in left_out)
    return [line for line in lines if not line.lstrip().startswith("#")]


def kind_of_result(signature):
    """Typed if no part is unknown, apart from a failure's reason."""
    if signature.use is ir.Use.IGNORED:
        return "unused"
    cases = (
        one for one in ty.members(signature.result) if getattr(one, "tag", "") not in _FAILURES
    )
    if all(part is not ty.ANY for one in cases for part in parts(one)):
        return "typed"
    return "unknown" if signature.result is ty.ANY else "partly typed"


def measure():
    counts = Counter()
    for name in CORPUS_APPS:
        analysis = pipeline.analyse(corpus_app(name))
        ports = analysis.survey.program.typed(ir.Pins()).ports.values()
        counts.update(kind_of_result(port.signature) for port in ports)
        counts["ports"] += len(ports)
        for target, read in (("go", go_lines), ("python", python_lines)):
            files = pipeline.generate(analysis, target, "jobs").files
            handlers = [file.text for file in files if file.worker]
            lines = [line for text in handlers for line in read(text) if re.search(r"\w", line)]
            counts[f"{target} lines"] += len(lines)
            counts[f"{target} dynamic"] += sum(bool(DYNAMIC[target].search(one)) for one in lines)
    return counts


def shares(counts):
    found = {one: counts[f"{one} dynamic"] / counts[f"{one} lines"] for one in DYNAMIC}
    return found | {"ports": (counts["typed"] + counts["unused"]) / counts["ports"]}


if __name__ == "__main__":
    measured = measure()
    print(dict(measured), {name: f"{share:.1%}" for name, share in shares(measured).items()})
