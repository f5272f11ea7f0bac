"""Seeded values and damaged messages, through each of the three decoders."""

import json
import random
import shutil
import struct
import sys

import pytest

from tests.calls.lab import HERE
from tests.calls.wire import Atom, Peer, Raw, encode
from tests.support.projects import run

pytestmark = pytest.mark.toolchain

ATOMS = ["ok", "error", "id", "name", "__struct__", "Elixir.Lab.Account", "Elixir.Lab.Page"]
TAGS = b"ntfcia+-dslupmrhkzjo\0\xff"


def value(draw, room=4):
    """Bytes in the one form that each side writes, but for the order of a map's keys."""
    kind = draw.choice("ntfcis+da" + "lupmr" * bool(room) * 2)
    items = [value(draw, room - 1) for _ in range(draw.randrange(4))] if kind in "lupmr" else []
    match kind:
        case "c":
            return b"c" + draw.randbytes(1)
        case "i":
            return encode(draw.choice([-1, 256, 2**63 - 1, -draw.randrange(1, 2**62)]))
        case "s":
            return b"s\0\0\0\3" + draw.choice([b"abc", "aé".encode(), draw.randbytes(3)])
        case "+":
            return draw.choice([b"+", b"-"]) + b"\0\0\0\x09\1" + draw.randbytes(8)
        case "d":
            return struct.pack(">cd", b"d", draw.uniform(-1, 1) * 10.0 ** draw.randrange(-300, 300))
        case "a":
            return encode(Atom(draw.choice(ATOMS)))
        case "l" | "u":
            return kind.encode() + len(items).to_bytes(4) + b"".join(items)
        case "p":
            return b"p" + (len(items) + 2).to_bytes(4) + b"".join(items) + b"c\1c\2"
        case "m":
            return b"m\0\0\0\2u\0\0\0\1" + value(draw, 0) + value(draw, room - 1)
        case "r":
            return b"r\0\0\0\4\0\2id" + value(draw, room - 1)
    return kind.encode()


def damaged(draw, data):
    data = bytearray(data)
    for _ in range(draw.randint(1, 4)):
        at = draw.randrange(len(data) + 1)
        data[at : at + draw.randrange(3)] = draw.choice(
            [b"", draw.randbytes(1), bytes([draw.choice(TAGS)]), b"\xff" * 4, b"l\0\0\0\1" * 300]
        )
    return bytes(data[: draw.randrange(len(data) + 1)] if draw.random() < 0.2 else data)


def messages(seed, count):
    draw = random.Random(seed)
    whole = [b"l\0\0\0\1" + value(draw) for _ in range(count)]
    return whole, [damaged(draw, one) for one in whole for _ in range(5)]


def test_elixir_gives_each_value_back_and_survives_the_rest(node):
    whole, broken = messages(1, 300)
    with Peer.to(node) as peer:
        peer.join(node)
        for data in whole:
            assert data + encode("") in peer.call("Lab.echo/1", Raw(data))

    def is_refused(data):
        with Peer.to(node) as peer:
            peer.join(node)
            reply = peer.call("Lab.echo/1", Raw(data))
        assert b"failed" in reply[:20] or b"reply" in reply[:20]
        return b"failed" in reply[:20]

    # A first round loads code, which brings atoms of its own.
    assert sum(map(is_refused, broken)) > len(broken) / 2
    node.eval(":erlang.system_info(:atom_count)")
    atoms = node.eval(":erlang.system_info(:atom_count)")
    assert sum(map(is_refused, messages(3, 100)[1])) > 250
    assert node.eval(":erlang.system_info(:atom_count)") == atoms
    assert node.logged() == ""


def test_a_project_does_the_same(project, tmp_path):
    whole, broken = messages(2, 2000)
    inputs = tmp_path / "inputs.json"
    inputs.write_text(json.dumps([one.hex() for one in (*whole, *broken)]))
    if project.target == "python":
        run(sys.executable, HERE / "drivers/recode.py", inputs, env={"PYTHONPATH": project.folder})
    else:
        folder = shutil.copytree(project.folder, tmp_path / "go")
        shutil.copy(HERE / "drivers/recode_test.go", folder / "internal/calls")
        command = ["go", "test", "-trimpath", "-count=1", "./internal/calls"]
        run(*command, cwd=folder, env={"INPUTS": str(inputs)})
    answers = json.loads(inputs.read_text())
    assert answers[: len(whole)] == [one.hex() for one in whole]
    assert answers[len(whole) :].count("refused") > len(broken) / 2
    assert not any(answer.startswith("crashed") for answer in answers)
