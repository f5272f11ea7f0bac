"""Which regexes the generated libraries refuse. ex/pcre.py and ex/pcre.go decide at run time."""

import re
import warnings

_ESCAPE = r"\\(?:[pP]\{\w+\}|[pP]\w|x\{\w+\}|x[0-9a-fA-F]{1,2}|0[0-7]{0,2}|.)"
_POSIX = r"\[:\^?\w+:\]"
_IN_CLASS = re.compile(f"{_ESCAPE}|{_POSIX}", re.DOTALL)
_TOKEN = re.compile(
    rf"\\[1-9][0-9]*|{_ESCAPE}|\[\^?\]?(?:{_POSIX}|\\.|[^\]])*\]|\(\?<(?![=!])|\(\?[a-zA-Z-]+[:)]"
    r"|\{,|.",
    re.DOTALL,
)
_CATEGORY = "L[lmotu]?|M[cen]?|N[dlo]?|P[cdefios]?|S[ckmo]?|Z[lps]?|C[cf]"
# The escapes and sets that stand for one character.
_CHARACTER = re.compile(
    rf"\\(?:[aefnrtdswDSW]|0[0-7]*|[^a-zA-Z0-9]|x\{{[0-9a-fA-F]+\}}|x[0-9a-fA-F]+"
    rf"|[pP](?:[LMNPSZ]|\{{(?:{_CATEGORY})\}}))"
    r"|\[:\^?(?:alnum|alpha|digit|space|upper|word|xdigit):\]"
)
_ONE_CASE = re.compile(r"\\[pP]\{L[ult]\}|\[:\^?upper:\]")
_CONDITION = re.compile(r"\(\?\((\d+)\)")
# What Python's parser is given in place of a token, to judge the structure alone.
_STAND_INS = {r"\b": "(?:)", r"\B": "(?:)", r"\A": "^", r"\z": "$", r"\Z": "$", "(?<": "(?P<"}
_STAND_INS |= {"{,": "a,", "(?i)": "(?i)", "(?i:": "(?:"}


def refusal(source: str, flags: str, *, is_whole: bool = True) -> str | None:
    """What the regex has that cannot be matched exactly. A part of one is judged by its tokens."""
    if unknown := sorted(set(flags) - set("imsux")):
        return f"the flag {unknown[0]}"
    if ("i" in flags or "(?i" in source) and (found := _ONE_CASE.search(source)):
        return f"{found[0]} and no regard for case"
    if "u" not in flags:
        source = source.encode().decode("latin-1")
    skeleton, position = [], 0
    while found := _TOKEN.match(source, position):
        token, position = found[0], found.end()
        if "x" in flags and token == "#":
            position = (source + "\n").index("\n", position)
        elif token in _STAND_INS:
            skeleton.append(_STAND_INS[token])
        elif token in "^$" and "m" in flags:
            skeleton.append("(?:)")
        elif token.startswith("(?"):
            return token
        elif re.fullmatch(r"\\[1-9]", token):
            skeleton.append(token)
        elif token[0] in "\\[" and len(token) > 1:
            items = _IN_CLASS.findall(token[1:-1]) if token[0] == "[" else [token]
            if refused := next((item for item in items if not _CHARACTER.fullmatch(item)), None):
                return refused
            skeleton.append("a")
        elif not ("x" in flags and token in " \t\n\r\f\v"):
            skeleton.append(token)
    return _faulty_structure("".join(skeleton)) if is_whole else None


def _faulty_structure(skeleton: str) -> str | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(skeleton)
    except (re.error, OverflowError, RecursionError) as problem:
        return f"a form that is not supported ({getattr(problem, 'msg', 'too large')})"
    for condition in _CONDITION.finditer(skeleton):
        opened = re.findall(r"(?<!\(\?)\((?!\?)|\(\?P<", skeleton[: condition.start()])
        if int(condition[1]) > len(opened):
            return "a condition on a later group"
    return None
