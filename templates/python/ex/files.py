"""File. Everything that writes passes the gate that stops shadow runs."""

import errno
import os
import shutil
import stat as modes
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from .enumerable import new_stream
from .erlang import iodata
from .errors import NotPorted, Raised, failure
from .gate import effect
from .guards import is_integer, need_options
from .inspection import inspect
from .paths import path_text
from .values import Atom, Error, Ok, Struct, Term, binary, new_struct

_WRITE_MODES = {Atom.append: os.O_APPEND, Atom.exclusive: os.O_EXCL} | dict.fromkeys(
    (Atom.write, Atom.binary, Atom.raw, Atom.sync), 0
)


def _reason(problem: OSError) -> Atom:
    return Atom(errno.errorcode.get(problem.errno or errno.EINVAL, "einval").lower())


def _read(operation: Callable[[str], Term], path: Term) -> Term:
    try:
        return Ok(operation(path_text(path)))
    except OSError as problem:
        return Error(_reason(problem))


def _change(name: str, operation: Callable[[str], object], path: Term) -> Term:
    effect(f"File.{name}")
    result = _read(operation, path)
    return result if isinstance(result, Error) else Atom.ok


def _file_error(reason: Term, action: str, path: Term) -> Raised:
    return failure("File.Error", reason=reason, action=action, path=path_text(path))


def _unwrap(result: Term, action: str, path: Term) -> Term:
    if isinstance(result, Error):
        raise _file_error(result.reason, action, path)
    return result.value if isinstance(result, Ok) else result


def exists(path: Term) -> bool:
    return os.path.exists(path_text(path))


def dir(path: Term) -> bool:
    return os.path.isdir(path_text(path))


def regular(path: Term) -> bool:
    return os.path.isfile(path_text(path))


def _contents(path: str) -> Term:
    with open(path, "rb") as file:
        return binary(file.read())


def read(path: Term) -> Term:
    return _read(_contents, path)


def read_or_raise(path: Term) -> Term:
    return _unwrap(read(path), "read file", path)


def ls(path: Term) -> Term:
    return _read(lambda name: sorted(os.listdir(name)), path)


def ls_or_raise(path: Term) -> list[Term]:
    return list(_unwrap(ls(path), "list directory", path))


def stat(path: Term, options: Term = ()) -> Term:
    clock = need_options(options, "time").get("time", Atom.universal)

    def moment(seconds: float) -> Term:
        fields = (time.localtime if clock is Atom.local else time.gmtime)(seconds)
        return int(seconds) if clock is Atom.posix else (fields[:3], fields[3:6])

    def describe(name: str) -> Term:
        found = os.stat(name)
        kinds = {modes.S_IFDIR: Atom.directory, modes.S_IFREG: Atom.regular}
        return new_struct(
            "File.Stat",
            size=found.st_size,
            type=kinds.get(modes.S_IFMT(found.st_mode), Atom.other),
            access=(Atom.none, Atom.write, Atom.read, Atom.read_write)[found.st_mode >> 7 & 3],
            atime=moment(found.st_atime),
            mtime=moment(found.st_mtime),
            ctime=moment(found.st_ctime),
            mode=found.st_mode,
            links=found.st_nlink,
            major_device=found.st_dev,
            minor_device=found.st_rdev,
            inode=found.st_ino,
            uid=found.st_uid,
            gid=found.st_gid,
        )

    return _read(describe, path)


def stat_or_raise(path: Term, options: Term = ()) -> Term:
    return _unwrap(stat(path, options), "read file stats", path)


def stream_or_raise(path: Term, *options: Term) -> Term:
    """Lines, or chunks of so many bytes. The size and the modes may come in either order."""
    size = next(filter(is_integer, options), None)
    flags = next((option for option in options if isinstance(option, list)), [])

    def chunks() -> Iterator[Term]:
        for flag in flags:
            if flag not in (Atom.trim_bom, Atom.read, Atom.raw, Atom.binary):
                raise NotPorted(f"File.stream! with {inspect(flag)}")
        with _unwrap(_read(lambda name: Path(name).open("rb"), path), "stream", path) as file:
            if Atom.trim_bom in flags and file.read(3) != b"\xef\xbb\xbf":
                file.seek(0)
            while chunk := file.read(size) if size else file.readline().replace(b"\r\n", b"\n"):
                yield binary(chunk)

    return Struct("File.Stream", new_stream(chunks) | {Atom.path: path_text(path)})


def write(path: Term, content: Term, options: Term = ()) -> Term:
    if not all(isinstance(option, Atom) and option in _WRITE_MODES for option in options):
        raise NotPorted(f"File.write with {inspect(options)}")
    flags = sum({_WRITE_MODES[option] for option in options}) or os.O_TRUNC
    try:
        data = iodata(content)
    except Raised:
        return Error(Atom.badarg)

    def store(name: str) -> None:
        with open(os.open(name, os.O_WRONLY | os.O_CREAT | flags, 0o666), "wb") as file:
            file.write(data)

    return _change("write", store, path)


def write_or_raise(path: Term, content: Term, options: Term = ()) -> Term:
    return _unwrap(write(path, content, options), "write to file", path)


def mkdir(path: Term) -> Term:
    return _change("mkdir", os.mkdir, path)


def mkdir_or_raise(path: Term) -> Term:
    return _unwrap(mkdir(path), "make directory", path)


def mkdir_p(path: Term) -> Term:
    return _change("mkdir_p", lambda name: os.makedirs(name, exist_ok=True), path)


def mkdir_p_or_raise(path: Term) -> Term:
    return _unwrap(mkdir_p(path), "make directory (with -p)", path)


def rm(path: Term) -> Term:
    result = _change("rm", os.unlink, path)
    return Error(Atom.eperm) if result == Error(Atom.eisdir) else result


def rm_or_raise(path: Term) -> Term:
    return _unwrap(rm(path), "remove file", path)


def rmdir(path: Term) -> Term:
    result = _change("rmdir", os.rmdir, path)
    return Error(Atom.eexist) if result == Error(Atom.enotempty) else result


def rmdir_or_raise(path: Term) -> Term:
    return _unwrap(rmdir(path), "remove directory", path)


def _remove_tree(path: str) -> list[str]:
    if os.path.islink(path) or os.path.isfile(path):
        os.unlink(path)
        return [path]
    if not os.path.isdir(path):
        return []
    removed: list[str] = []
    for name in sorted(os.listdir(path)):
        removed[:0] = _remove_tree(os.path.join(path, name))
    os.rmdir(path)
    return [path, *removed]


def rm_rf(path: Term) -> Term:
    effect("File.rm_rf")
    try:
        return Ok(_remove_tree(path_text(path)))
    except OSError as problem:
        return Atom.error, _reason(problem), problem.filename


def rm_rf_or_raise(path: Term) -> Term:
    if not isinstance(result := rm_rf(path), Ok):
        raise _file_error(result[1], "remove files and directories recursively from", path)
    return result.value


def ln(source: Term, target: Term) -> Term:
    return _change("ln", lambda name: os.link(name, path_text(target)), source)


def _copy(source: str, target: str) -> None:
    shutil.copyfile(source, target)
    shutil.copymode(source, target)


def cp(source: Term, target: Term) -> Term:
    return _change("cp", lambda name: _copy(name, path_text(target)), source)


def rename(source: Term, target: Term) -> Term:
    return _change("rename", lambda name: os.rename(name, path_text(target)), source)


def _unwrap_move(result: Term, error: str, action: str, source: Term, target: Term) -> Term:
    if isinstance(result, Error):
        wording = f"could not {action} from {inspect(source)} to {inspect(target)}: {result.reason}"
        raise failure(
            error, reason=result.reason, source=source, destination=target, message=wording
        )
    return result


def cp_or_raise(source: Term, target: Term) -> Term:
    return _unwrap_move(cp(source, target), "File.CopyError", "copy", source, target)


def rename_or_raise(source: Term, target: Term) -> Term:
    return _unwrap_move(rename(source, target), "File.RenameError", "rename", source, target)
