"""Writes a Go port from code that gives an Elixir value, in the results that its stub has.

It does not do for a tuple that the stub gives as several results.
"""

import re

_STUB = re.compile(
    r"(?P<head>(?:^//.*\n)*^func \w+\([^{}]*?\) (?:\((?P<held>[^\n]*), error\)|error)"
    r" \{\n\tex\..*\n\t)"
    r'panic\(ex\.NotPorted\("(?P<label>.*)"\)\)',
    re.MULTILINE,
)


def answered(text, label, body):
    """`label` is a pattern for the ports' Elixir names, and `body` returns their value."""

    def written(stub):
        if not re.fullmatch(label, stub["label"]):
            return stub[0]
        is_ok = "Return x for {:ok, x}" in " ".join(stub["head"].replace("//", "").split())
        results = (
            f"ex.{'Ok' if is_ok else 'Value'}Of[{stub['held']}]" if stub["held"] else "ex.ErrorOf"
        )
        return f"{stub['head']}return {results}(ex.Normalize(func() any {{\n{body}\n}}()), nil)"

    return _STUB.sub(written, text)
