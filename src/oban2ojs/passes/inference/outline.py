"""What is known of a program before any type is: its roots, and what it needs of each call."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

from oban2ojs import ir
from oban2ojs.ir import Use
from oban2ojs.ir.facts import called_from_elsewhere
from oban2ojs.ir.types import ANY, NEVER, Type
from oban2ojs.passes.inference import demands, parts, uses
from oban2ojs.passes.inference.lattice import join


class Outline:
    def __init__(
        self, program: ir.Program, models: parts.Models, pins: Mapping[ir.Ref, ir.Signature]
    ) -> None:
        self.program, self.pins = program, pins
        workers = program.workers.values()
        self.entries = {one.ref: worker for worker in workers for one in worker.entries}
        self.public = {one.ref for worker in workers for one in worker.producers}
        written = {one.ref: one for module in program.modules.values() for one in module.functions}
        used = uses.uses(written, self._outside_uses(written))
        self.functions = {
            ref: uses.without_lost_values(
                uses.with_plain_returns(replace(one, use=used[ref])), pins
            )
            for ref, one in written.items()
        }
        self.port_uses: dict[ir.Ref, Use] = defaultdict(lambda: Use.IGNORED)
        # All that a port may give without failing the job at once.
        self.demanded: dict[ir.Ref, Type] = defaultdict(lambda: NEVER)
        insisted = demands.of_ports(self.functions, models)
        for function in self.functions.values():
            for call, use in uses.calls(function, function.use):
                if isinstance(call, ir.PortCall) and use > Use.IGNORED:
                    ref = call.target
                    self.port_uses[ref] = max(self.port_uses[ref], use)
                    self.demanded[ref] = join(self.demanded[ref], insisted.get(call, ANY))

    def _outside_uses(self, functions: Mapping[ir.Ref, ir.Function]) -> dict[ir.Ref, Use]:
        """What the runtime and other files need, whose calls may change while a file stays."""
        timeouts = (one.timeout.ref for one in self.program.workers.values() if one.timeout)
        valued = {*self.public, *timeouts, *called_from_elsewhere(functions.values())}
        given = dict.fromkeys(self.entries, Use.OUTCOME) | dict.fromkeys(valued, Use.VALUE)
        return given | {ref: self.pins[ref].use for ref in self.pins.keys() & functions.keys()}
