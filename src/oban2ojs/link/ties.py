"""State that must have one home: a transaction, a process's dictionary, the local disk."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from oban2ojs import ir
from oban2ojs.ir import Effect
from oban2ojs.ir.facts import Node
from oban2ojs.link.origins import Origins
from oban2ojs.link.reach import on_run
from oban2ojs.stdlib import library

_IN_TRANSACTION = (Effect.DATABASE, Effect.TRANSACTION, Effect.ENQUEUE)
_SETS_STATE = ("put", "with_locale")
# These hand work to a process that may go on after the job has ended.
_OUTLIVES = (
    "Task.start", "Task.Supervisor.start_child", "Kernel.spawn", "Process.spawn", ":erlang.spawn",
    "GenServer.cast", "Agent.cast",
)  # fmt: skip


class StartState(NamedTuple):
    """State that a telemetry handler sets as Oban starts a job."""

    handler: ir.Ref
    readers: tuple[Effect, ...]


def state_readers(footprints: Iterable[ir.Footprint]) -> tuple[Effect, ...]:
    """The effects of code that may read what this code sets in its process, if it sets any."""
    causes = (cause for one in footprints for cause in one.effects.get(Effect.PROCESS_STATE, ()))
    names = {cause.call.rpartition(".")[2] for cause in causes}
    if not any(name.startswith(_SETS_STATE) for name in names):
        return ()
    # A dynamic Repo decides where every query goes.
    return (Effect.PROCESS_STATE, *[Effect.DATABASE] * ("put_dynamic_repo/1" in names))


def ties(program: ir.Program, at_start: Mapping[str, StartState]) -> dict[str, ir.Ties]:
    """For each worker that has any."""
    footprints = {ref: one.footprint for ref, one in program.behind_ports().items()}
    found = {
        module: _Worker(Origins(functions), footprints).ties(at_start.get(module))
        for module, functions in on_run(program)
    }
    return {module: one for module, one in found.items() if any(one)}


class _Worker:
    def __init__(self, origins: Origins, footprints: Mapping[ir.Ref, ir.Footprint]) -> None:
        self._origins = origins
        self._footprints = footprints
        self._calls = [node for node in origins.nodes if isinstance(node, ir.PortCall)]

    def ties(self, at_start: StartState | None) -> ir.Ties:
        whole = dict.fromkeys(self._on_disk(), "shares files with the handler") | dict.fromkeys(
            self._keeping_closures(), "may call its closure after the job has ended"
        )
        if at_start:
            why = f"may read state that {at_start.handler} sets only when Oban starts a job"
            whole |= dict.fromkeys(self._reading(at_start.readers), why)
        groups = {
            ir.Shared(state, tuple(sorted(ports)))
            for state, ports in (
                *(("a transaction", ports) for ports in self._transactions()),
                ("the state of their process", self._with_process_state()),
            )
            if len(ports) > 1
        }
        return ir.Ties(dict(sorted(whole.items())), tuple(sorted(groups)))

    def _causes(self, port: ir.Ref, *effects: Effect) -> list[str]:
        found = self._footprints[port].effects
        return [cause.call for effect in effects for cause in found.get(effect, ())]

    def _transactions(self) -> Iterator[set[ir.Ref]]:
        for call in self._calls:
            if self._causes(call.target, Effect.TRANSACTION):
                inside = self._origins.run_by(self._origins.closures_in(call.args))
                yield {call.target, *(one for one in inside if self._causes(one, *_IN_TRANSACTION))}

    def _with_process_state(self) -> set[ir.Ref]:
        return self._reading(state_readers(self._footprints[call.target] for call in self._calls))

    def _reading(self, readers: tuple[Effect, ...]) -> set[ir.Ref]:
        return {call.target for call in self._calls if self._causes(call.target, *readers)}

    def _keeping_closures(self) -> set[ir.Ref]:
        return {
            call.target
            for call in self._calls
            if any(cause.startswith(_OUTLIVES) for cause in self._causes(call.target, Effect.BEAM))
            and not call.target.name.startswith("transact")
            and self._origins.closures_in(call.args, stop_at=(ir.PortCall,))
        }

    def _on_disk(self) -> set[ir.Ref]:
        """The ports that are given a path which the handler uses, and those that give it one."""
        paths = [
            path
            for node in self._origins.nodes
            if isinstance(node, ir.LibraryCall) and library.entry(node.target).effect == "files"
            for path in node.args[: 2 if node.target.name.startswith(("cp", "rename")) else 1]
        ]
        if not paths:
            return set()
        parts = self._origins.of(paths, stop_at=(ir.PortCall,))
        givers = (node for node in parts if isinstance(node, ir.PortCall))
        # A path that the handler makes itself, such as a temporary file's, is known by its maker.
        made = {*paths, *filter(_makes_path, parts)}
        takers = (one for one in self._calls if made & self._origins.of(one.args, (ir.PortCall,)))
        return {call.target for call in (*givers, *takers)}


def _makes_path(node: Node) -> bool:
    return isinstance(node, ir.LibraryCall) and (
        node.target.module == "Path" or node.target.name.startswith("tmp_dir")
    )
