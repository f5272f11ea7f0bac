"""Random literals, patterns and guards, for the generator of workers."""

import random

NAMES = ("x", "y", "acc", "item", "result", "step", "value", "type", "from", "len", "ok?", "new_x")
ATOMS = (":ok", ":error", ":a", ":b", ":cancel", "nil", "true", "false")
STRINGS = ('""', '"a"', '"ab"', '"b c"', '"é{%}"', '"12"', '"a\\"\\n"')
KEYS = ('"a"', '"b"', ":a", ":b", "1", "1.0", "true")
KINDS = ("int", "str", "bool", "list", "map", "any")
TESTS = ("integer", "binary", "list", "map", "atom", "nil", "float", "tuple", "boolean", "number")
COMPARISONS = ("==", "!=", "===", "!==", "<", "<=", ">", ">=")


class Patterns:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def pick(self, *options):
        return self.random.choice(options)

    def chance(self, share):
        return self.random.random() < share

    def some(self, make, least=0, most=3):
        return [make() for _ in range(self.random.randint(least, most))]

    def scalar(self, kind):
        match kind:
            case "int":
                return self.pick("0", "1", "2", "-1", "7", "@limit")
            case "str":
                return self.pick(*STRINGS)
            case "bool":
                return self.pick("true", "false")
        return self.pick(*ATOMS, "0", "1", "1.0", "2.5", '"a"', '""')

    def literal(self, kind):
        if kind == "list":
            return self.pick("[]", "[1, 2, 3]", "@tags", "[nil, {:ok, 1}, [1]]", "~w(a b)")
        if kind == "map":
            return self.pick("%{}", "%{a: 1}", '%{"a" => 1, :b => nil}', "%{1 => :a, 1.0 => :b}")
        return self.scalar(kind)

    def pattern(self, kind, outer, bound, depth):
        """Adds its variables to `bound`. At depth 0 it matches anything."""

        def part():
            return self.pattern("any", outer, bound, self.pick(0, 0, depth - 1))

        def variable(of_kind):
            name = self.pick(*NAMES)
            if name in bound and depth == 0:
                return "_"
            bound.setdefault(name, of_kind)
            return name

        if depth == 0:
            return variable(kind) if self.chance(0.85) else "_"
        pinnable = [name for name, known in outer.items() if known in KINDS]
        if pinnable and self.chance(0.1):
            return f"^{self.pick(*pinnable)}"
        if self.chance(0.15):
            return variable(kind)
        if self.chance(0.1):
            return f"({self.pattern(kind, outer, bound, depth)} = {variable(kind)})"
        shape = self.pick(*KINDS, "tuple", "tuple") if kind == "any" else kind
        if shape == "tuple":
            return self.pick(lambda: f"{{{self.pick(':ok', ':error')}, {part()}}}",
                             lambda: f"{{{part()}, {part()}}}")()  # fmt: skip
        if shape == "list":
            heads = ", ".join(self.some(part, 0, 2))
            return f"[{heads} | {variable('list')}]" if heads and self.chance(0.6) else f"[{heads}]"
        if shape == "map":
            keys = self.random.sample(KEYS[:4] if self.chance(0.8) else KEYS, self.pick(0, 1, 1, 2))
            return f"%{{{', '.join(f'{key} => {part()}' for key in keys)}}}"
        if shape == "str" and self.chance(0.5):
            return f'"a" <> {variable("str")}'
        return self.scalar(shape)

    def when(self, env, bare=True):
        """With `bare`, a variable may be a whole test, which raises in the guard of a `for`."""
        if not self.chance(0.4):
            return ""
        return "".join(f" when {self.guard(env, 2, bare)}" for _ in range(self.pick(1, 1, 1, 2)))

    def guard(self, env, depth, bare):
        name = self.pick(*[name for name, kind in env.items() if kind in KINDS] or ["@limit"])
        if depth and self.chance(0.4):
            left, right = (self.guard(env, depth - 1, bare) for _ in range(2))
            return self.pick(f"({left} and {right})", f"({left} or {right})", f"not ({left})")
        return self.pick(
            f"is_{self.pick(*TESTS)}({name})",
            f"is_{self.pick(*TESTS)}({name})",
            f"{name} {self.pick(*COMPARISONS)} {self.scalar('any')}",
            f"{name} in {self.pick('@tags', '[nil, 1.0]', '0..2')}",
            f"{self.pick('length', 'map_size', 'byte_size', 'hd', 'abs')}({name}) > 0",
            f"rem({name}, 2) == 0",
            name if bare else f"{name} == true",
        )
