"""A pattern's steps as plain tests and assignments, for an `if` or for the guard of a `case`."""

from oban2ojs import ir
from oban2ojs.emit.python import data
from oban2ojs.emit.python import syntax as py
from oban2ojs.emit.python.expressions import expression, expressions, operand
from oban2ojs.emit.python.operators import Operand, operation
from oban2ojs.emit.python.scope import Place, Scope
from oban2ojs.emit.python.syntax import Expr, Suite, call
from oban2ojs.ir import steps as s
from oban2ojs.ir.facts import kind_of, walk
from oban2ojs.passes.known import is_plain_key
from oban2ojs.passes.patterns import Reading, steps


class Conditions:
    """Collects the tests of one clause. Until `finish`, its variables read as parts of the subject.

    With `any_error`, a missing key may raise instead of failing a test.
    """

    def __init__(
        self,
        scope: Scope,
        patterns: tuple[ir.Pattern, ...],
        guard: ir.Expr | None,
        any_error: bool = False,
    ) -> None:
        self.scope = scope
        self.tests: list[Expr] = []
        self._guard = guard
        self._head = list(walk([*patterns, guard] if guard else patterns))
        self._reading = Reading(
            is_safe=False,
            tags=data.TAGGED,
            compares_lists=True,
            raises_for=self._outlives_head if any_error else None,
        )
        self._places: dict[s.Part, Place] = {}
        self._bound: list[ir.Var] = []

    def require(self, pattern: ir.Pattern, place: Place) -> None:
        subject, needed = steps(pattern, self._reading)
        self._places[subject] = place
        for step in needed:
            if isinstance(step, s.Bind):
                self.scope.places[step.var] = self._place(step.part)
                self._bound.append(step.var)
            elif isinstance(step, s.IsSame):
                self.tests.append(self._is_same(step))
            else:
                self.tests += self._tests(step, self._place(step.part))

    def _tests(self, step: s.Step, place: Place) -> list[Expr]:
        scope, ex, subject = self.scope, self.scope.file.ex, place.code
        is_dict = scope.known.is_dict(place.value)
        match step:
            case s.IsTagged(_, tag):
                return [call("isinstance", subject, ex(data.TAGGED[tag][0]))]
            case s.IsTuple(_, elements):
                return [call(ex("is_tuple_of"), subject, py.number(len(elements)))]
            case s.IsList(_, length, is_exact):
                size = py.Comparison(
                    call("len", subject), "==" if is_exact else ">=", py.number(length)
                )
                is_list = place.value and kind_of(place.value) is ir.Kind.LIST
                return [size] if is_list else [call(ex("is_list"), subject), size]
            case s.IsStruct(_, module, keys):
                wanted = expressions(scope, keys)
                return [call(ex("is_struct_of"), subject, py.string(module), *wanted)]
            case s.IsMap() if not is_dict:
                return [call(ex("is_map"), subject)]
            case s.HasKeys(_, [key]) if is_dict and is_plain_key(key):
                return [py.Comparison(expression(scope, key), "in", subject)]
            case s.HasKeys(_, keys):
                wanted = expressions(scope, keys)
                return [call(ex("has_keys" if len(keys) > 1 else "has_key"), subject, *wanted)]
            case s.HasPrefix(_, prefix):
                return [call(ex("has_prefix"), subject, py.string(prefix))]
            case s.Splits():
                return [self._splits(step, subject)]
        return []

    def _place(self, part: s.Part) -> Place:
        if part not in self._places:
            assert part.path is not None
            whole = self._place(part.path.whole)
            self._places[part] = Place(self._read(part.path, whole.code), whole.root)
        return self._places[part]

    def _read(self, path: s.Path, whole: Expr) -> Expr:
        match path:
            case s.Payload(_, tag):
                return py.Attribute(whole, data.TAGGED[tag][1])
            case s.Element(_, index):
                return py.Index(whole, py.number(index))
            case s.Tail(_, start):
                return py.Index(whole, py.Slice(start))
            case s.Entry(_, key):
                return py.Index(
                    whole, data.stored_key(self.scope, key, expression(self.scope, key))
                )
            case s.Suffix(_, prefix):
                return call(self.scope.file.ex("after_prefix"), whole, py.string(prefix))

    def _is_same(self, step: s.IsSame) -> Expr:
        scope, part = self.scope, step.part
        if isinstance(part.path, s.Entry) and part.is_compared:
            subject = Operand(self._lookup(part.path, step.value))
        else:
            subject = Operand(self._place(part).code, self._place(part).value)
        if isinstance(step.value, ir.ListOf) and not part.is_compared:
            return py.Comparison(subject.code, "==", expression(scope, step.value))
        return operation(scope, "===", subject, operand(scope, step.value))

    def _lookup(self, entry: s.Entry, wanted: ir.Expr) -> Expr:
        """The value under a key, or something that is not `wanted` if there is none."""
        whole, key = self._place(entry.whole), expression(self.scope, entry.key)
        never_nil = kind_of(wanted) is not ir.Kind.ANY
        if never_nil and is_plain_key(entry.key) and self.scope.known.is_dict(whole.value):
            return py.method(whole.code, "get", key)
        return call(self.scope.file.ex("lookup"), whole.code, key)

    def _splits(self, step: s.Splits, subject: Expr) -> Expr:
        layout = [data.segment(self.scope, segment) for segment in step.layout]
        split = call(self.scope.file.ex("split_binary", "bits"), subject, *layout)
        name = py.Name(self.scope.fresh("segments"))
        self._places[step.segments] = Place(name, name.text)
        kept = split if step.segments.is_ignored else py.Named(name, split)
        return py.Comparison(kept, "is not", py.NONE)

    def _outlives_head(self, var: ir.Var) -> bool:
        return self.scope.known.mentions[var] > self._head.count(var)

    def finish(self) -> Suite:
        """Adds the guard to the tests, and gives the assignments to make once they have passed."""
        scope = self.scope
        if self._guard:
            self.tests.append(expression(scope, self._guard))
        places = {var: scope.places.pop(var) for var in self._bound}
        wanted = [
            (scope.variable(var), place)
            for var, place in places.items()
            if self._outlives_head(var) and scope.variable(var) != place.code
        ]
        # A variable may take over the name of the subject that the others are read from.
        roots = {place.root for _, place in wanted}
        if sum(name.text in roots for name, _ in wanted) > 1:
            targets = py.together(name for name, _ in wanted)
            return [py.Assign(targets, py.together(place.code for _, place in wanted))]
        wanted.sort(key=lambda binding: binding[0].text in roots)
        return [py.Assign(name, place.code, scope.annotation(name.text)) for name, place in wanted]
