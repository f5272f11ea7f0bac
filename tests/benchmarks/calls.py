"""What a call into Elixir costs: `python -m tests.benchmarks.calls [ROUNDS]`.

A translated handler calls an unwritten port in a loop. Beside it, a client in the same language
trades the same number of bytes with an Elixir process that only reads and writes its socket.
"""

import json
import os
import re
import socket
import socketserver
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

from tests.calls.lab import Lab
from tests.support.projects import run

HERE = Path(__file__).parent
# How many calls of each kind are timed, and the round trips in one.
KINDS = {
    "numbers": (20_000, 1),
    "structs": (20_000, 1),
    "handles": (20_000, 1),
    "closures": (10_000, 2),
    "texts": (10_000, 1),
    "rows": (2_000, 1),
}
# A socket that is not active would make the bare round trip up to three times as slow.
ANSWER_ONCE = """
options = [:binary, active: true, ip: {127, 0, 0, 1}, nodelay: true, packet: 4]
{:ok, listener} = :gen_tcp.listen(0, options)
spawn(Lab.Bare, :answer, [listener, :binary.copy(<<0>>, SIZE - 4)])
elem(:inet.port(listener), 1)
"""
BARE = """
defmodule Lab.Bare do
  def answer(listener, reply), do: loop(elem(:gen_tcp.accept(listener), 1), reply)

  defp loop(socket, reply) do
    receive do
      {:tcp, _, _} -> :gen_tcp.send(socket, reply) && loop(socket, reply)
      {:tcp_closed, _} -> :ok
    end
  end
end
:ok
"""


def seconds(command, **options):
    start = time.perf_counter()
    printed = run(*command, **options).stdout
    assert not printed or json.loads(printed)["outcome"] == "completed", printed
    return time.perf_counter() - start


def job(project, kind, count):
    return [*project.command, "run", "lab.edges", json.dumps({"calls": count, "with": kind})]


def bytes_of_one(project, node, kind):
    """What one call sends and receives, counted by a relay."""
    counts = []

    def relay(source, sink, way):
        with suppress(OSError):
            while data := source.recv(2**16):
                counts[-1][way] += len(data)
                sink.sendall(data)

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            with socket.create_connection(("127.0.0.1", node.port)) as far:
                threading.Thread(target=relay, args=(far, self.request, 1), daemon=True).start()
                relay(self.request, far, 0)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        env = node.env | {"OJS_CALLS_ADDRESS": f"127.0.0.1:{server.server_address[1]}"}
        for count in (100, 200):
            counts.append([0, 0])
            ran = project.run("lab.edges", {"calls": count, "with": kind}, env)
            assert ran["outcome"] == "completed", ran
        server.shutdown()
    return [(more - fewer) // 100 for fewer, more in zip(*counts, strict=True)]


def trading(client, node, count, sent, received):
    port = node.eval(ANSWER_ONCE.replace("SIZE", str(received)))
    return seconds([*client, f"127.0.0.1:{port}", count, sent])


def times(project, client, node, kind, rounds):
    """The bytes of a call, and the median microseconds of it and of the bare round trip."""
    count, trips = KINDS[kind]
    sizes = bytes_of_one(project, node, kind)
    each_trip = [size // trips for size in sizes]
    ours, bare = [], []
    for _ in range(rounds):
        # A run of one call takes the start of the process out of the figure.
        many, one = (
            seconds(job(project, kind, n), cwd=project.folder, env=node.env) for n in (count + 1, 1)
        )
        ours.append((many - one) / count * 1e6)
        many, one = (trading(client, node, n, *each_trip) for n in (count * trips + 1, 1))
        bare.append((many - one) / count * 1e6)
    return sizes, statistics.median(ours), statistics.median(bare)


def memory(project, node, kind):
    """Peak megabytes of the worker and of the application, in each quarter of 100,000 calls."""
    command, env, seen = job(project, kind, 100_000), os.environ | node.env, []
    with subprocess.Popen(command, cwd=project.folder, env=env, stdout=subprocess.PIPE) as worker:
        status = Path(f"/proc/{worker.pid}/status")
        while resident := re.search(r"VmRSS:\s*(\d+)", status.read_text()):
            seen.append((int(resident[1]) / 2**10, node.eval(":erlang.memory(:total)") / 2**20))
            time.sleep(0.05)
        assert json.load(worker.stdout)["outcome"] == "completed"
    quarters = [seen[n * len(seen) // 4 : (n + 1) * len(seen) // 4] for n in range(4)]
    return [
        " ".join(f"{max(one[side] for one in part):.1f}" for part in quarters) for side in (0, 1)
    ]


def main(rounds):
    with tempfile.TemporaryDirectory() as folder, (lab := Lab(Path(folder))).node() as node:
        node.eval(BARE)
        run("go", "build", "-o", lab.folder / "bare", HERE / "bare.go")
        clients = {"python": [sys.executable, HERE / "bare.py"], "go": [lab.folder / "bare"]}
        for target, client in clients.items():
            project = lab.project(target)
            for kind in KINDS:
                (sent, received), ours, bare = times(project, client, node, kind, rounds)
                print(
                    f"{target:7}{kind:9}{sent:6} B out {received:6} B back {ours:8.1f} µs,"
                    f" bare {bare:5.1f} µs, {ours / bare:5.2f} times",
                    flush=True,
                )
            for kind in ("numbers", "handles", "closures"):
                worker, application = memory(project, node, kind)
                print(f"{target:7}{kind:9} worker {worker} MB, application {application} MB")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5)
