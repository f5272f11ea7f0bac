"""URI."""

import re
from urllib.parse import quote, quote_plus, unquote_to_bytes

from .chars import DEFAULT_PORTS, uri_text
from .chars import to_string as to_binary
from .enumerable import iterate
from .errors import NotPorted, argument_error, failure, require
from .guards import is_binary, is_pair, need_text
from .inspection import inspect
from .kernel import update
from .values import Atom, Error, Ok, Term, binary, new_struct, raw, struct_name

_URI = re.compile(
    r"(?:([A-Za-z][A-Za-z0-9+.-]*):)?(?://([^/?#]*))?([^?#]*)(?:\?([^#]*))?(?:#(.*))?"
)
_AUTHORITY = re.compile(r"(?:(.*)@)?(?:\[([a-zA-Z0-9:.]*)\]|([^:]*))(?::([0-9]*))?")
_FORBIDDEN = re.compile(r"[^A-Za-z0-9\-._~:/?#@!$&'()*+,;=%]")
_RESERVED = ":/?#[]@!$&'()*+,;="


def _groups(pattern: re.Pattern[str], text: str) -> tuple[Term, ...]:
    found = pattern.match(text)
    assert found, "every part is optional"
    return found.groups()


def parse(value: Term) -> Term:
    if struct_name(value) == "URI":
        return value
    scheme, authority, path, query, fragment = _groups(_URI, need_text(value))
    userinfo, address, host, port = _groups(_AUTHORITY, authority or "")
    scheme = scheme and scheme.lower()
    return new_struct(
        "URI",
        scheme=scheme,
        authority=authority,
        userinfo=userinfo or None,
        host="" if authority == "" else address or host or None,
        port=int(port) if port else DEFAULT_PORTS.get(scheme),
        path=path or None,
        query=query,
        fragment=fragment,
    )


def new(value: Term) -> Term:
    """`parse`, for text that RFC 3986 allows. An error names the part where Erlang gave up."""
    uri = parse(value)
    if uri is value:
        return Ok(uri)
    authority = uri[Atom.authority]
    if authority is not None and not re.fullmatch(
        r"([^@]+@)?[\w.-]+(:[0-9]+)?", authority, re.ASCII
    ):
        raise NotPorted("URI.new on an unusual host")
    if uri[Atom.scheme] is None and ":" in re.split("[/?#]", value)[0]:
        return Error(":")
    if forbidden := _FORBIDDEN.search(value) or re.search("(?<=#)[^#]*#", value):
        return Error(":" if uri[Atom.scheme] else forbidden[0][-1])
    return Ok(update(uri, {Atom.authority: None}))


def new_or_raise(value: Term) -> Term:
    if isinstance(result := new(value), Error):
        wording = f"cannot parse due to reason invalid_uri: {inspect(result.reason)}"
        raise failure(
            "URI.Error",
            action="parse",
            reason=Atom.invalid_uri,
            part=result.reason,
            message=wording,
        )
    return result.value


def to_string(uri: Term) -> str:
    require(struct_name(uri) == "URI")
    return uri_text(uri)


def _without_dots(path: str | None) -> str | None:
    if path is None:
        return None
    if not path.startswith("/") or "//" in path or path.rpartition("/")[2] in (".", ".."):
        # Elixir's versions disagree with each other here.
        raise NotPorted(f"URI.merge with the path {inspect(path)}")
    kept: list[str] = []
    for segment in path.split("/")[1:]:
        if segment == "..":
            del kept[-1:]
        elif segment != ".":
            kept.append(segment)
    return "/" + "/".join(kept)


def merge(base: Term, relative: Term) -> Term:
    base, relative = parse(base), parse(relative)
    path, query = relative[Atom.path], relative[Atom.query]
    if base[Atom.host] is None:
        raise argument_error("you must merge onto an absolute URI")
    if relative[Atom.scheme] is not None or relative[Atom.host] is not None:
        scheme = relative[Atom.scheme] or base[Atom.scheme]
        return update(relative, {Atom.scheme: scheme, Atom.path: _without_dots(path)})
    if path is None:
        path, query = base[Atom.path], base[Atom.query] if query is None else query
    elif path.startswith("/"):
        path = _without_dots(path)
    else:
        path = _without_dots(f"{(base[Atom.path] or '').rpartition('/')[0]}/{path}")
    return update(
        base, {Atom.path: path, Atom.query: query, Atom.fragment: relative[Atom.fragment]}
    )


def append_path(uri: Term, path: Term) -> Term:
    require(struct_name(uri) == "URI")
    if need_text(path).startswith("//"):
        raise argument_error(f'path cannot start with "//", got: {inspect(path)}')
    if not path.startswith("/"):
        raise argument_error(f'path must start with "/", got: {inspect(path)}')
    return update(uri, {Atom.path: (uri[Atom.path] or "").removesuffix("/") + path})


def append_query(uri: Term, query: Term) -> Term:
    require(struct_name(uri) == "URI")
    before = uri[Atom.query] and uri[Atom.query].removesuffix("&") + "&"
    return update(uri, {Atom.query: (before or "") + need_text(query)})


def _bytes(value: Term) -> bytes:
    require(is_binary(value))
    return raw(value)


def encode(value: Term) -> str:
    return quote(_bytes(value), safe=_RESERVED)


def encode_www_form(value: Term) -> str:
    return quote_plus(_bytes(value), safe="")


def decode(value: Term) -> Term:
    return binary(unquote_to_bytes(_bytes(value)))


def decode_www_form(value: Term) -> Term:
    return decode(_bytes(value).replace(b"+", b" "))


def encode_query(pairs: Term, encoding: Term = Atom.www_form) -> str:
    fields = []
    for entry in iterate(pairs):
        require(is_pair(entry) and encoding in (Atom.www_form, Atom.rfc3986))
        for part, role in zip(entry, ("keys", "values"), strict=True):
            if isinstance(part, list):
                raise argument_error(f"encode_query/2 {role} cannot be lists, got: {inspect(part)}")
        fields.append("=".join(encode_www_form(to_binary(part)) for part in entry))
    return "&".join(fields).replace("+", "%20" if encoding is Atom.rfc3986 else "+")


def decode_query(query: Term) -> Term:
    fields = _bytes(query).split(b"&")
    pairs = (field.partition(b"=") for field in (fields if fields[-1] else fields[:-1]))
    return {decode_www_form(name): decode_www_form(value) for name, _, value in pairs}


def default_port(scheme: Term) -> Term:
    require(is_binary(scheme))
    return DEFAULT_PORTS.get(scheme)
