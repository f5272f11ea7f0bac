"""The one rule for which text of the configuration may be copied into any output.

A secret can look like anything, so text is copied only where it is plainly something else.
"""

import re
from collections.abc import Sequence

from oban2ojs.model.naming import snake

_SECRET_KEY = re.compile(
    r"secret|passw|phrase|token|credential|private|apikey|signing|authoriz|hook|licen[sc]e|cipher"
    r"|encrypt|(^|_)(keys?|pass|pwd?|psk|pin|salt|pepper|auth|basic|dsn|cookie|cert|signature|seed"
    r"|sid|login|bearer|jwt|hmac|nonce|otp|creds?)(_|$)"
)
_ENDS_IN_SECRET = re.compile(r"(secret|password|token|key|pass|pwd?|pin|salt|seed|passcode)$")
# The last word of a key that says what its text is.
_TELLING_KEY = re.compile(
    r"(^|_)(adapter|backend|bucket|categor(y|ie)|channel|colou?r|countr(y|ie)|currenc(y|ie)"
    r"|description|dir|directory|domain|encoding|env|environment|extension|file|folder|format|from"
    r"|greeting|host|hostname|kind|label|lang|language|level|locale|mode|model|name|path|plan|prefixe?"
    r"|provider|queue|region|role|scheme|sender|source|stage|state|status|strateg(y|ie)|subject"
    r"|suffix|tag|template|tenant|theme|timezone|title|to|type|unit|version|zone)s?$"
)
_ALWAYS = re.compile(r"\W{0,4}|true|false|yes|no|on|off|[a-z]+://", re.IGNORECASE)
_NUMBER = re.compile(r"[+-]?\d{1,9}(\.\d{1,9})?")
_TIMING = re.compile(
    r"\d{4}-\d\d-\d\d([T ]\d\d:[\d:.Z+-]+)?|\d\d:\d\d(:\d\d)?"
    r"|@(reboot|\w+ly|midnight)|[\d*][\d*/,-]*( +([\d*/,-]|[A-Z]{3})+){4}"
)
# Any other path may itself be the secret, as a webhook's is.
_ADDRESS = re.compile(r"[a-z]+://[\w.-]+(:\d+)?(/(api|graphql|rest|v\d{1,2}))*/?")
_MAIL = re.compile(r"[\w.+-]*@[\w.-]+|[\w .'-]+ <[\w.+-]+@[\w.-]+>")
_SELF_EVIDENT = re.compile(
    r"localhost|\d{1,3}(\.\d{1,3}){3}|[\w.-]+\.(com|org|net|io|dev|app|example|internal|local)"
    r"|(Africa|America|Asia|Atlantic|Australia|Etc|Europe|Indian|Pacific)/[\w/+-]+|UTC"
    r"|(application|image|text)/[\w.+-]+|/(etc|home|mnt|opt|srv|tmp|usr|var)(/[\w.-]*)*"
)
_PROSE = re.compile(r"([\w .,!?'()/-]|:(?= |\d{2,5}\b))+")
_CAMEL_CASE = re.compile(r"[a-z]*([A-Z][a-z]+)+")
_LONGEST_WORD, _LONGEST_TEXT = 14, 200

# How each kind of string opens and closes. One that a quoted line cuts short ends with the line.
_DELIMITERS = (
    *((f"(?:~[a-zA-Z])?{quote}", quote) for quote in ('"""', "'{3}", '"', "'")),
    *((f"~[a-zA-Z]\\{one}", f"\\{other}") for one, other in ("()", "[]", "{}", "<>", "||", "//")),
)
_STRINGS = "|".join(
    rf"({start})((?:\\.|#\{{[^}}]*\}}|[^\\])*?)({end}|\\?\Z)" for start, end in _DELIMITERS
)
_KEY_BEFORE = r"(?<![\w-])([\w-]+)(?::\s+|,\s*|\s*=\s*|[?!]?\(\s*)"
_QUOTED = rf"(?s) ?#[^\n]*|({_KEY_BEFORE})?(?:{_STRINGS})"
_VARIABLE = re.compile(r"[A-Z][A-Z_]*\d?[A-Z_]*")


def names_secret(keys: Sequence[str]) -> bool:
    """`keys` lead to the text, outermost first. Under `auth`, a `host` is still only a host."""
    names = list(map(snake, keys))
    # A bare `key` is usually an identifier, and a generated one fails as ordinary words anyway.
    names = names[:-1] if names[-1:] == ["key"] else names
    told = bool(names) and _TELLING_KEY.search(names[-1])
    return any(map(_SECRET_KEY.search, names[-1:] if told else names))


def is_secret_number(number: int | str, keys: Sequence[str]) -> bool:
    """Fewer than four digits could keep nothing secret."""
    is_long = len(number) > 3 if isinstance(number, str) else abs(number) > 999
    return is_long and bool(keys) and _ENDS_IN_SECRET.search(snake(keys[-1])) is not None


def is_harmless(text: str, keys: Sequence[str], *, vouched: bool = False) -> bool:
    """Ordinary words pass only under a key that says what they are, or if `vouched` for."""
    if _ALWAYS.fullmatch(text):
        return True
    if _NUMBER.fullmatch(text):
        return not is_secret_number(text, keys)
    if len(text) > _LONGEST_TEXT or names_secret(keys):
        return False
    if _TIMING.fullmatch(text):
        return True
    if not all(map(_is_word, re.findall(r"[^\W_]+", text))):
        return False
    if _ADDRESS.fullmatch(text) or _MAIL.fullmatch(text) or _SELF_EVIDENT.fullmatch(text):
        return True
    last = snake(keys[-1]) if keys else ""
    told = _TELLING_KEY.search(last) and not last.startswith("user")
    return bool((vouched or told) and _PROSE.fullmatch(text))


def _is_word(word: str) -> bool:
    if word.isdigit():
        return len(word) <= 5
    if not word.isalpha():
        return len(word) <= 3  # v2, s3
    in_one_case = word in (word.lower(), word.upper(), word.capitalize())
    return len(word) <= _LONGEST_WORD and (in_one_case or bool(_CAMEL_CASE.fullmatch(word)))


def is_named_secret(text: str, key: str) -> bool:
    """For a string in code: whether the name that it is given says that it is a secret."""
    return len(text) > 3 and _ENDS_IN_SECRET.search(snake(key)) is not None and names_secret([key])


def generated_words(code: str) -> list[str]:
    """Long runs of letters and digits that nobody would have made up, such as API keys."""
    runs = re.findall(r"[A-Za-z\d]{16,}", code)
    return [run for run in runs if len(re.findall(r"\d+", run)) > 1 and not run.isdigit()]


def is_configuration(path: str, data: bytes) -> bool:
    return path.endswith(".exs") and ("config" in path or b"Config" in data)


def masked(code: str) -> str:
    """A quotation from the configuration, less its comments and the strings that may be secret."""

    def shown(found: re.Match[str]) -> str:
        before, key, *parts = found.groups()
        if not (literal := [part for part in parts if part is not None]):
            return ""
        start, text, end = literal
        is_variable = (key or "").endswith("_env") and _VARIABLE.fullmatch(text)
        is_shown = is_variable or is_harmless(text, [key or ""])
        return found[0] if is_shown else f"{before or ''}{start}...{end}"

    def number(found: re.Match[str]) -> str:
        return f"{found[1]}: ..." if is_secret_number(found[2], [found[1]]) else found[0]

    return re.sub(r"\b(\w+): +(\d[\d_]*)", number, re.sub(_QUOTED, shown, code))
