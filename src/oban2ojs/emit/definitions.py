"""definitions.json: what the generated library must know of the application's structs and ports."""

import json
from collections.abc import Callable, Mapping

from oban2ojs import ir
from oban2ojs.ir.type_data import encode
from oban2ojs.model.source import Json
from oban2ojs.passes.expectations import Need, Path, expectations

FILE_NAME = "definitions.json"
# A port's own value is converted to these, so a plain map is never one of them in disguise.
_LIBRARY_STRUCTS = frozenset(
    {"Date", "DateTime", "Decimal", "MapSet", "NaiveDateTime", "Range", "Regex", "Time", "URI"}
)


class Definitions:
    def __init__(self, program: ir.Program) -> None:
        self._structs = program.structs()
        expected = expectations(program)
        self._ports = {
            ref: self._checks(port, expected.get(ref, {})) for ref, port in program.ports.items()
        }

    def text(self, name_of: Callable[[ir.Ref], str]) -> str:
        """`name_of` gives the name under which the target's library looks a port up."""
        sections: dict[str, Mapping[str, Json]] = {
            "structs": {name: _struct(struct) for name, struct in self._structs.items()},
            "ports": {name_of(ref): {"port": str(ref), **one} for ref, one in self._ports.items()},
        }
        # One line for each, so that a diff shows which changed.
        printed = (
            f'"{title}": {{'
            + ",".join(f"\n  {json.dumps(name)}: {json.dumps(one)}" for name, one in rows.items())
            + "\n}"
            for title, rows in sections.items()
        )
        return "{" + ", ".join(printed) + "}\n"

    def _checks(self, port: ir.Port, needs: Mapping[Path, set[Need]]) -> dict[str, Json]:
        checks: dict[str, Json] = {}
        if not (signature := port.signature).is_untyped:
            checks["params"] = list(map(encode, signature.params))
            checks |= {"result": encode(signature.result), "use": signature.use.name.lower()}
        if port.raises:
            may_return = Need("tuple", (), "error") in needs.get((), ()) or ":error" in port.spec
            checks["errors"] = "raised or returned" if may_return else "raised"
        places = [place for path in sorted(needs) if (place := self._place(path, needs[path]))]
        return checks | ({"places": list(places)} if places else {})

    def _place(self, path: Path, needs: set[Need]) -> dict[str, Json] | None:
        matched: dict[str, set[str]] = {}
        for need in needs:
            if need.kind == "struct" and need.name not in _LIBRARY_STRUCTS:
                matched.setdefault(need.name, set()).update(need.keys)
        kinds = {need.kind for need in needs}
        atoms = {key for need in needs if need.kind == "atoms" for key in need.keys}
        atoms = set() if "strings" in kinds else atoms - {"__struct__"}
        if not matched and not atoms:
            return None
        known = [self._structs[name].fields for name in matched if name in self._structs]
        fields = {field for names in (*known, *matched.values()) for field in names}
        # Patterns that no such struct could match show that plain maps do arrive here.
        plain = {
            need.keys
            for need in needs
            if need.kind == "strings"
            or (need.kind == "atoms" and not (known and fields >= set(need.keys)))
        }
        in_reason = any(step[:2] == ("element", "error") for step in path)
        return {
            "path": [list(step) for step in path],
            "structs": {name: [*sorted(matched[name])] for name in sorted(matched)},
            "fields": [*sorted(fields)],
            "plain": [list(keys) for keys in sorted(plain) if matched],
            "atoms": [*sorted(atoms)],
            # An error's reason may be anything, so only maps are checked there.
            "others": in_reason or "tuple" in kinds,
        }


def _struct(struct: ir.Struct) -> Json:
    facts: dict[str, Json] = {"fields": list(struct.fields)}
    if struct.encoded is not None or struct.unencodable:
        facts["encoded"] = False if struct.encoded is None else list(struct.encoded)
    if struct.shown is not None:
        facts["shown"] = list(struct.shown)
    return facts | ({"optional": dict(struct.optional)} if struct.optional else {})
