"""Hashes and random bytes from Erlang's :crypto."""

import hashlib
import hmac
import secrets

from .erlang import iodata
from .errors import NotPorted, argument_error
from .guards import is_integer
from .inspection import inspect
from .values import Atom, Term, binary

_ALGORITHMS = (Atom.md5, Atom.sha, Atom.sha224, Atom.sha256, Atom.sha384, Atom.sha512)


def _name(algorithm: Term) -> str:
    if algorithm not in _ALGORITHMS:
        raise NotPorted(f"the hash {inspect(algorithm)}")
    return "sha1" if algorithm is Atom.sha else str(algorithm)


def hash(algorithm: Term, data: Term) -> Term:
    return binary(hashlib.new(_name(algorithm), iodata(data)).digest())


def mac(kind: Term, algorithm: Term, secret: Term, data: Term) -> Term:
    if kind is not Atom.hmac:
        raise NotPorted(f":crypto.mac with {inspect(kind)}")
    return binary(hmac.digest(iodata(secret), iodata(data), _name(algorithm)))


def strong_rand_bytes(count: Term) -> Term:
    if not (is_integer(count) and count >= 0):
        raise argument_error()
    return binary(secrets.token_bytes(count))


def md5(data: Term) -> Term:
    return hash(Atom.md5, data)
