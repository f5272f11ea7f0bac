"""The application lets no one else in, and each side bounds what the other may send."""

import secrets
import time
from contextlib import ExitStack

import pytest

from tests.calls.lab import is_listening
from tests.calls.wire import GREETING, Atom, Peer, Raw
from tests.scenarios.harness import until
from tests.support.projects import run

pytestmark = pytest.mark.toolchain

NOTE = "Lab.note/1"


def plain(project, env):
    return project.run("lab.plain", {"id": 1}, env)


def refusal(node, name, *arguments):
    with Peer.to(node) as peer:
        assert b"welcome" in peer.join(node)
        reply = peer.call(name, *arguments)
        assert b"failed" in reply and peer.read() == b""
        return reply.decode(errors="replace")


@pytest.mark.parametrize(
    ("variables", "logged"),
    [
        ({"ADDRESS": "", "TOKEN": ""}, ""),
        ({"TOKEN": ""}, "must have at least 32 bytes"),
        ({"TOKEN": "a-short-secret"}, "must have at least 32 bytes"),
        ({"ADDRESS": "{port}"}, "must be a host and a port"),
        ({"ADDRESS": "0.0.0.0:{port}"}, "beyond loopback needs TLS"),
        ({"CERT": "mix.exs", "KEY": "missing.pem"}, "must both name PEM files"),
    ],
)
def test_nothing_listens_unless_it_is_safe(lab, variables, logged):
    with lab.node(listens=False, **variables) as node:
        until(lambda: logged in node.logged())
        time.sleep(0.3)
        assert not is_listening(node.port)
        assert node.logged().count("OJS bridge") == bool(logged)
        assert "a-short-secret" not in node.logged()


@pytest.mark.parametrize(
    ("variable", "value"), [("TOKEN", "a-short-secret"), ("ADDRESS", "4700"), ("CA", "go.sum")]
)
def test_a_project_refuses_to_start_with_unsafe_variables(project, node, variable, value):
    done = project.cli("worker", env=node.env | {f"OJS_CALLS_{variable}": value})
    assert done.returncode == 2 and f"OJS_CALLS_{variable} must" in done.stderr
    assert "a-short-secret" not in done.stderr


def test_another_token_is_refused_on_both_sides(project, node):
    wrong = node.env | {"OJS_CALLS_TOKEN": secrets.token_hex(24)}
    ran = plain(project, wrong)
    assert ran["outcome"] == "not_ported" and "another OJS_CALLS_TOKEN" in ran["reason"]
    assert "another OJS_CALLS_TOKEN" in project.waiting(wrong)["lab.plain"][0]


def test_nothing_is_decoded_before_the_proof(node):
    with Peer.to(node) as peer:
        assert not peer.prove("x" * 48)
        assert peer.read() == b""
    with Peer.to(node) as peer:
        peer.send([Atom("call"), 1, 0, NOTE, ["let in" * 20], []])
        assert peer.read() == b""
    assert node.notes() == []


def test_a_proof_cannot_be_replayed(node):
    challenges = set()
    for _ in range(3):
        with Peer.to(node) as peer:
            peer.socket.sendall(GREETING + bytes(32))
            challenges.add(peer.take(32))
    assert len(challenges) == 3


def test_only_what_was_listed_is_served(node):
    with Peer.to(node) as peer:
        peer.join(node)
        assert b"reply" in peer.call(NOTE, "listed")
    assert "does not offer" in refusal(node, "Lab.Stranger.greet/1", "Ada")
    assert "does not offer" in refusal(node, "System.halt/0")
    assert "does not offer" in refusal(node, NOTE, "one", "too many")
    assert "does not offer" in refusal(node, "setting lab.Oban")
    assert "does not offer" in refusal(node, "Lab.Alone.perform/1", None)
    assert node.notes() == ["listed"]


def test_a_variable_module_must_be_one_that_was_listed(project, node):
    def greeting(module):
        return project.run("lab.edges", {"module": f"Elixir.{module}"}, node.env)

    node.eval("Code.ensure_loaded?(Lab.Stranger)")
    assert greeting("Lab.Howdy")["result"] == "howdy Ada"
    for module in ("Lab.Stranger", "System"):
        assert f"may not go to {module}" in greeting(module)["reason"]
    assert node.notes() == []


def test_it_walks_and_calls_only_what_it_has_sent(node):
    stream = {Atom("__struct__"): Atom("Elixir.File.Stream"), Atom("path"): "mix.exs"}
    assert "only what it has sent" in refusal(node, "start", stream)
    assert "only what it has sent" in refusal(
        node, "apply", Atom("Elixir.Lab"), Atom("note"), ["x"]
    )
    assert "not understood" in refusal(node, "Lab.echo/1", Raw(b"h" + (1).to_bytes(8)))
    assert node.notes() == []


def test_it_takes_no_function_and_makes_no_atom(project, node):
    external = node.eval("Base.encode16(:erlang.term_to_binary(&System.halt/0))")
    assert "not understood" in refusal(node, "Lab.run/1", Raw(bytes.fromhex(external)))
    name = f"new_{secrets.token_hex(8)}"
    ran = project.run("lab.edges", {"atom": name}, node.env)
    assert ran["outcome"] == "failed" and "does not have" in ran["reason"]
    assert not node.eval(f'try do: !!String.to_existing_atom("{name}"), rescue: (_ -> false)')


@pytest.mark.parametrize("direction", ["send", "receive"])
def test_nesting_is_bounded(project, node, direction):
    assert project.run("lab.edges", {f"{direction}_depth": 190}, node.env)["result"] == 1
    ran = project.run("lab.edges", {f"{direction}_depth": 400}, node.env)
    assert "more than 200 levels" in ran["reason"]
    assert "more than 200 levels" in refusal(node, "Lab.echo/1", Raw(b"l\0\0\0\1" * 100_000))


@pytest.fixture(scope="module")
def tight(lab):
    with lab.node(limits="[max_attempts: 2, max_bytes: 100_000, max_idle_ms: 2000]") as node:
        yield node


@pytest.mark.parametrize("direction", ["send", "receive"])
def test_size_is_bounded(project, node, tight, direction):
    assert project.run("lab.edges", {direction: 70_000_000}, node.env)["result"] == 70_000_000
    ran = project.run("lab.edges", {direction: 100_001}, tight.env)
    assert ran["outcome"] == "failed" and "over the limit of 100000 bytes" in ran["reason"]


def test_a_length_alone_is_enough_to_be_refused(tight):
    with Peer.to(tight) as peer:
        peer.join(tight)
        peer.socket.sendall((2**31 - 1).to_bytes(4))
        began = time.monotonic()
        assert peer.read() == b"" and time.monotonic() - began < 1


def test_attempts_are_bounded(project, tight):
    with ExitStack() as held:
        for peer in [held.enter_context(Peer.to(tight)) for _ in range(2)]:
            assert b"welcome" in peer.join(tight)
        ran = plain(project, tight.env)
        assert ran["outcome"] == "not_ported" and "limit of 2 attempts" in ran["reason"]
    until(lambda: plain(project, tight.env)["outcome"] == "completed")


def test_silence_is_bounded(tight):
    with Peer.to(tight) as stranger, Peer.to(tight) as known:
        known.join(tight)
        assert b"silent for 2000 ms" in known.read()
        assert stranger.take(1) == b""


def test_strangers_cannot_keep_workers_out(project, node):
    with ExitStack() as held:
        strangers = [held.enter_context(Peer.to(node)) for _ in range(300)]
        began = time.monotonic()
        assert strangers[0].take(1) == b"" and time.monotonic() - began < 3
        assert plain(project, node.env)["result"] == 8


def certificate(folder, name, host):
    cert, key = folder / f"{name}.crt", folder / f"{name}.key"
    options = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "2"]
    names = ["-subj", f"/CN={name}", "-addext", f"subjectAltName={host}"]
    run("openssl", "req", "-x509", *options, *names, "-out", cert, "-keyout", key)
    return {"CERT": str(cert), "KEY": str(key)}


def test_tls_is_verified(project, lab, tmp_path):
    ours = certificate(tmp_path, "ours", "IP:127.0.0.1")
    other = certificate(tmp_path, "other", "IP:127.0.0.1")
    with lab.node(**ours) as node:
        trusting = node.env | {"OJS_CALLS_CA": ours["CERT"]}
        assert (
            project.run("lab.same", {"case": "tasks overlap"}, trusting)["outcome"] == "completed"
        )
        assert project.run("lab.edges", {"receive": 3_000_000}, trusting)["result"] == 3_000_000
        renamed = {"OJS_CALLS_ADDRESS": f"localhost:{node.port}"}
        for env in (trusting | {"OJS_CALLS_CA": other["CERT"]}, trusting | renamed):
            assert "certificate" in plain(project, env)["reason"]
        assert plain(project, node.env)["outcome"] == "not_ported"


def test_any_host_but_loopback_gets_tls(project, node):
    # A name is not known to be loopback, though this one leads there.
    ran = plain(project, node.env | {"OJS_CALLS_ADDRESS": f"LOCALHOST:{node.port}"})
    assert ran["outcome"] == "not_ported" and "cannot be reached" in ran["reason"]
    assert "refused" not in ran["reason"] and "host" not in ran["reason"]


def test_neither_the_token_nor_an_argument_is_logged(project, lab):
    with lab.node() as node:
        with Peer.to(node) as peer:
            peer.join(node)
            assert b"ArgumentError" in peer.call("Lab.size/1", ["private words"])
            peer.send(["private words"])
            assert b"failed" in peer.read()
        refusal(node, "Lab.Stranger.greet/1", "private words")
        done = project.cli("run", "lab.edges", '{"case": "crash"}', env=node.env)
        assert node.logged() == ""
    assert node.env["OJS_CALLS_TOKEN"] not in done.stdout + done.stderr
