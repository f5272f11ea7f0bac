"""Erlang's :zlib and :zip."""

import gzip as gzip_format
import io
import zipfile
import zlib

from .erlang import iodata
from .errors import NotPorted, failure
from .files import read
from .values import Atom, Error, Ok, Term, binary, raw


def gzip(data: Term) -> Term:
    return binary(gzip_format.compress(iodata(data), mtime=0))


def gunzip(data: Term) -> Term:
    try:
        return binary(gzip_format.decompress(iodata(data) or b"?"))
    except (OSError, EOFError, zlib.error):
        raise failure(
            "ErlangError", original=Atom.data_error, message="Erlang error: :data_error"
        ) from None


def unzip(archive: Term, options: Term) -> Term:
    """A binary is the archive itself; a charlist is its path."""
    if options != [Atom.memory]:
        raise NotPorted(":zip.unzip with options other than [:memory]")
    content = read(archive) if isinstance(archive, list) else Ok(archive)
    if isinstance(content, Error):
        return content
    try:
        with zipfile.ZipFile(io.BytesIO(raw(content.value))) as opened:
            members = [member for member in opened.infolist() if not member.is_dir()]
            return Ok([([*map(ord, item.filename)], binary(opened.read(item))) for item in members])
    except zipfile.BadZipFile:
        return Error(Atom.bad_eocd)
