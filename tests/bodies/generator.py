"""Random well-formed workers and args, from a seed.

Expressions are made for a wanted kind of value, so that most runs go a long way before raising.
Few variable names are used, so that they are rebound and shadowed all the time. `trace/1` prints,
which shows the order of evaluation.
"""

from tests.bodies.differential import Case, Run
from tests.bodies.random_patterns import COMPARISONS, KEYS, KINDS, NAMES, TESTS, Patterns

ERRORS = ("ArgumentError", "RuntimeError", "KeyError", "MatchError", "ArithmeticError")
ARGS = {"n": "int", "s": "str", "xs": "list", "m": "map", "v": "any", "w": "any"}
SCALARS = (None, True, False, 0, 1, 1.0, 2, -3, 2.5, "", "a", "ab", "ok")

WORKER = """defmodule {module} do
  use Oban.Worker, max_attempts: 3

  @limit 2
  @tags [:a, "a", 1]

  def perform(%Oban.Job{{args: %{{{head}}}}} = job) do
    {{:ok, show(run({args}, job))}}
  rescue
    error -> {{:ok, ["raised", inspect(error.__struct__)]}}
  catch
    thrown -> {{:ok, ["threw", show(thrown)]}}
  end

  defp run({args}, job) do
    {body}
  end

  {helpers}

  defp trace(value) do
    IO.puts(show(value))
    value
  end

  defp show(value), do: inspect(value, charlists: :as_lists, limit: :infinity)
end
"""


def generate(seed):
    return Generator(seed).case(f"Generated.W{seed}")


class Generator(Patterns):
    """`env` maps each variable in scope to its kind. Methods that bind variables change it."""

    def __init__(self, seed):
        super().__init__(seed)
        self.helpers = []  # (name, kinds of the parameters, how many have no default, result)

    def case(self, module):
        helpers = "\n\n  ".join(self.some(self.helper, 0, 2))
        body = self.block("any", {**ARGS, "job": "job"}, self.pick(2, 2, 3))
        head = ", ".join(f'"{name}" => {name}' for name in ARGS)
        parts = {"head": head, "args": ", ".join(ARGS), "body": body, "helpers": helpers}
        parts = {name: text.replace("\n", "\n    ") for name, text in parts.items()}
        runs = tuple(Run(self.args(), self.pick(1, 2, 3)) for _ in range(4))
        return Case(module, WORKER.format(module=module, **parts), runs)

    def args(self):
        return {
            "n": self.random.randint(-2, 4),
            "s": self.pick("", "a", "ab", "abc", "é", "12"),
            "xs": self.some(lambda: self.json(1)),
            "m": {key: self.json(1) for key in "ab" if self.chance(0.7)},
            "v": self.json(2),
            "w": self.json(0),
        }

    def json(self, depth):
        if depth == 0 or self.chance(0.6):
            return self.pick(*SCALARS)
        if self.chance(0.5):
            return self.some(lambda: self.json(depth - 1))
        return {key: self.json(depth - 1) for key in "ab" if self.chance(0.6)}

    # Functions

    def helper(self):
        name = self.pick("check", "check?", "check!", "range", "func", "result")
        if any(name == known for known, *_ in self.helpers):
            name = f"helper{len(self.helpers)}"
        kind = self.pick(*KINDS)
        make = self.pick(self.clauses_helper, self.clauses_helper, self.recursive_helper)
        text, kinds, required = make(name, kind)
        self.helpers.append((name, kinds, required, kind))
        return text

    def clauses_helper(self, name, kind):
        kinds = self.some(lambda: self.pick("any", "any", *KINDS), 1, 2)
        lines = []
        if defaulted := self.chance(0.25):
            head = [*["first"][: len(kinds) - 1], f"last \\\\ {self.literal(kinds[-1])}"]
            lines.append(f"defp {name}({', '.join(head)})")
        count = self.random.randint(1, 3)
        for position in range(count):
            env = {}
            total = position == count - 1 and self.chance(0.9)
            head = ", ".join(self.pattern(each, {}, env, 0 if total else 2) for each in kinds)
            guard = "" if total else self.when(env)
            handlers = self.handlers(kind, env, 1) if self.chance(0.15) else ""
            body = self.block(kind, env, self.pick(1, 2))
            lines.append(f"defp {name}({head}){guard} do\n{body}\n{handlers}end")
        return "\n".join(lines), kinds, len(kinds) - defaulted

    def recursive_helper(self, name, kind):
        env = {"item": "any", "acc": kind}
        inner = dict(env)
        before = self.statement(inner, 1) if self.chance(0.5) else ""
        call = f"{name}(rest, {self.expression(kind, inner, 2)})"
        other = self.expression(kind, inner, 1)
        step = self.pick(
            call,
            f"if {self.condition(inner, 1)}, do: {call}, else: {other}",
            f"trace({call})",
            f"with :ok <- trace(:ok), true <- {self.expression('bool', inner, 1)} do\n{call}\n"
            f"else\nfalse -> {other}\nend",
        )
        last = f"defp {name}([item | rest], acc) do\n{before}\n{step}\nend"
        return f"defp {name}([], acc), do: acc\n{last}", ["list", kind], 2

    # Statements

    def block(self, kind, env, depth):
        env = dict(env)
        lines = self.some(lambda: self.statement(env, depth), 0, max(depth, 0))
        return "\n".join([*lines, self.expression(kind, env, depth)])

    def statement(self, env, depth):
        name, kind = self.pick(*NAMES), self.pick(*KINDS)
        roll = self.random.random()
        if roll < 0.5:
            text = f"{name} = {self.expression(kind, env, depth)}"
        elif roll < 0.6:
            text, kind = f"{name} = {self.function('any', env, depth)}", "function"
        elif roll < 0.67:
            made = self.pick("for item <- {}, do: {}", "Enum.map({}, fn item -> {} end)")
            inner = self.function("any", {**env, "item": "any"}, depth)
            source = self.expression("list", env, depth - 1)
            text, kind = f"{name} = {made.format(source, inner)}", "functions"
        elif roll < 0.75:
            other, second = self.pick(*[each for each in NAMES if each != name]), self.pick(*KINDS)
            pair = f"{{{self.expression(kind, env, depth)}, {self.expression(second, env, 1)}}}"
            text, env[other] = f"{{{name}, {other}}} = {pair}", second
        elif roll < 0.78:
            value, bound = self.expression(kind, env, 1), {}
            pattern = self.pattern(kind, env, bound, 1)
            # Elixir 1.14.0 miscompiles `(^a = b) = value`: it forgets the pin.
            text = f"{{{pattern}}} = {{{value}}}" if "(^" in pattern else f"{pattern} = {value}"
            env |= bound
            return text
        elif roll < 0.83:
            source = self.expression("list", env, depth - 1)
            return f"Enum.each({source}, {self.function('any', env, depth)})"
        elif roll < 0.87:
            value = self.expression(kind, env, 1)
            text = f"if {name} = {value}, do: {self.expression('any', {**env, name: kind}, 1)}"
        else:
            return self.expression(kind, env, depth)
        env[name] = kind
        return text

    # Expressions

    def expression(self, kind, env, depth):
        if depth <= 0 or self.chance(0.12):
            wanted = KINDS if kind == "any" or self.chance(0.02) else (kind,)
            names = [name for name, known in env.items() if known in wanted]
            return self.pick(*names) if names and self.chance(0.75) else self.literal(kind)
        if self.chance(0.5):
            return self.control(kind, env, depth - 1)
        return self.data(self.pick(*KINDS, "any") if kind == "any" else kind, env, depth - 1)

    def condition(self, env, depth):
        return self.expression(self.pick("bool", "any"), env, depth)

    def fill(self, template, env, depth):
        """Replaces each «kind» with an expression, and each «fn kind» with a function."""
        first, *rest = template.split("«")
        for piece in rest:
            wanted, _, text = piece.partition("»")
            if wanted.startswith("fn "):
                first += self.function(wanted[3:], env, depth) + text
            else:
                first += self.expression(wanted, env, depth) + text
        return first

    def data(self, kind, env, depth):
        key, test = self.pick(*KEYS), self.pick(*TESTS)
        templates = {
            "int": [
                f"(«int» {self.pick('+', '-', '*')} «int»)",
                f"{self.pick('div', 'rem', 'max')}(«int», «int»)",
                "length(«list»)",
                "(«list» |> Enum.count(«fn any»))",
                "round(«int» / 2)",
                "(-trace(«int»))",
                "job.attempt" if "job" in env else "map_size(«map»)",
            ],
            "str": ['"<#{«int»}#{«str»}>"', '"#{«any»}"', "(«str» <> «str»)", "show(«any»)"],
            "bool": [
                f"(«any» {self.pick(*COMPARISONS)} «any»)",
                f"(«bool» {self.pick('and', 'or', '&&', '||')} «bool»)",
                f"is_{test}(«any»)",
                "(not «bool»)",
                "(!«any»)",
                f"(«any» {self.pick('in', 'not in')} trace(«list»))",
                "Enum.any?(«list», «fn any»)",
            ],
            "list": [
                "[«any», «any»]",
                "[«any» | List.wrap(«list»)]",
                f"(«list» {self.pick('++', '--')} List.wrap(«list»))",
                "Enum.map(«list», «fn any»)",
                "(«list» |> Enum.map(«fn any») |> Enum.reject(«fn any») |> Enum.reverse())",
                "Enum.flat_map(«list», «fn list»)",
                "Enum.to_list(«map»)",
                "Enum.sort(«list»)",
                "[a: «any», b: «any»]",
            ],
            "map": [
                f"%{{{key} => «any»}}",
                # Through a variable, since Elixir 1.14.0 lets an update inside a key add keys.
                "then(«any», fn key -> %{key => «any», :b => «any»} end)",
                # Erlang drops an update whose value is unused, even one that would raise.
                f"trace(%{{Map.put(«map», :a, 0) | {self.pick(':a', ':a', ':a', key)} => «any»}})",
                "Map.merge(«map», «map»)",
                f"put_in(trace(«map»)[{key}], «any»)",
                "Map.new(«list», &{&1, 0})",
            ],
            "any": [
                f"{{{self.pick(':ok', ':error')}, «any»}}",
                "{«any», «any»}",
                f"(«any» {self.pick('&&', '||')} «any»)",
                f"(«bool» {self.pick('and', 'or')} «any»)",
                f"trace(«map»)[{key}]",
                f"Map.put(«map», :b, «any»).{self.pick('a', 'b', 'b', 'b')}",
                f"Map.fetch(«map», {key})",
            ],
        }
        return self.fill(self.pick(*templates[kind]), env, depth)

    def function(self, kind, env, depth):
        """One of one argument."""
        held = [name for name, known in env.items() if known == "function"]
        if kind == "any" and self.chance(0.3):
            name = self.pick(*[name for name, known in env.items() if known in KINDS] or ["1"])
            return self.pick(*held, "(&trace/1)", "(&is_nil/1)", f"(&{{&1, {name}}})")
        return f"fn {self.clauses('any', kind, env, depth - 1, self.pick(1, 1, 2))} end"

    def clauses(self, subject, kind, env, depth, count):
        lines = []
        for position in range(count):
            total = position == count - 1 and self.chance(0.93)
            bound = {}
            pattern = self.pattern(subject, env, bound, 0 if total else 2)
            guard = "" if total else self.when(env | bound)
            lines.append(f"{pattern}{guard} ->\n{self.block(kind, env | bound, depth)}")
        return "\n".join(lines)

    def control(self, kind, env, depth):
        forms = [self.branch, self.branch, self.choose, self.choose, self.chain, self.chain]
        forms += [self.attempt, self.fold, self.invoke, self.invoke, self.traced]
        forms += {"list": [self.comprehension] * 3, "bool": [self.matches] * 2}.get(kind, [])
        return self.pick(*forms)(kind, env, depth)

    def traced(self, kind, env, depth):
        if self.chance(0.15):
            return self.fill(
                self.pick(
                    f"if(«any», do: «{kind}», else: raise({self.pick(*ERRORS[:3])}))",
                    f'(«{kind}» || raise("none"))',
                    f"unless(«bool», do: «{kind}», else: throw(«any»))",
                ),
                env,
                depth,
            )
        return f"trace({self.expression(kind, env, depth)})"

    def branch(self, kind, env, depth):
        def arm():
            return f"{self.condition(env, depth)} ->\n{self.block(kind, env, depth)}\n"

        if self.chance(0.25):
            last = f"true -> {self.expression(kind, env, depth)}\n" if self.chance(0.9) else ""
            return f"(cond do\n{''.join(self.some(arm, 1, 2))}{last}end)"
        otherwise = "" if kind == "any" and self.chance(0.3) else self.block(kind, env, depth)
        head = f"{self.pick('if', 'if', 'unless')} {self.condition(env, depth)}"
        return (
            f"({head} do\n{self.block(kind, env, depth)}\n{otherwise and 'else'}\n{otherwise}\nend)"
        )

    def choose(self, kind, env, depth):
        subject = self.pick("any", *KINDS)
        clauses = self.clauses(subject, kind, env, depth, self.pick(1, 2, 3))
        return f"(case {self.expression(subject, env, depth)} do\n{clauses}\nend)"

    def matches(self, kind, env, depth):
        bound = {}
        pattern = self.pattern("any", env, bound, 2)
        return f"match?({pattern}{self.when(env | bound)}, {self.expression('any', env, depth)})"

    def qualifier(self, arrow_kind, env, depth):
        """A step of `with`, which binds its variables in `env`."""
        value, bound = self.expression(arrow_kind, env, depth), {}
        pattern = self.pattern(arrow_kind, env, bound, self.pick(0, 0, 0, 1))
        env |= bound
        if self.chance(0.6):
            tag = self.pick(":ok", ":ok", f"if({self.condition({}, 0)}, do: :ok, else: :error)")
            return f"{{:ok, {pattern}}}{self.when(env)} <- {{{tag}, {value}}}"
        return f"{pattern}{self.when(env)} <- {value}"

    def chain(self, kind, env, depth):
        inner = dict(env)
        count = self.pick(1, 2, 2, 3, 6)
        steps = [self.qualifier(self.pick(*KINDS), inner, depth // count) for _ in range(count)]
        if self.chance(0.3):
            name = self.pick(*NAMES)
            steps.append(f"{name} = {self.expression('any', inner, depth)}")
            inner[name] = "any"
        otherwise = ""
        if kind != "any" or self.chance(0.6):
            clauses = self.clauses("any", kind, env, self.pick(0, depth), self.pick(1, 2))
            otherwise = f"else\n{clauses}\n"
        return f"(with {', '.join(steps)} do\n{self.block(kind, inner, depth)}\n{otherwise}end)"

    def handlers(self, kind, env, depth):
        def rescue():
            head = self.pick("_", "e", *ERRORS, "e in [KeyError, CaseClauseError, BadMapError]")
            shown = "trace(e.__struct__)\n" if head[0] == "e" else ""
            return f"{head} ->\n{shown}{self.block(kind, env, depth)}\n"

        sections = [
            lambda: "rescue\n" + "".join(self.some(rescue, 1, 2)),
            lambda: f"catch\n{self.clauses('any', kind, env, depth, 1)}\n",
            lambda: f"else\n{self.clauses(kind, kind, env, depth, 2)}\n",
            lambda: f"after\ntrace({self.expression('any', env, depth)})\n",
        ]
        chosen = [make for make, share in zip(sections, (0.7, 0.3, 0.2, 0.3), strict=True)
                  if self.chance(share)]  # fmt: skip
        return "".join(make() for make in chosen or sections[:1])

    def attempt(self, kind, env, depth):
        risk = self.pick("", "div(1, «int»)\n", "[_] = «list»\n", "«any» && throw(«any»)\n")
        body = self.fill(risk, env, 0) + self.block(kind, env, depth)
        return f"(try do\n{body}\n{self.handlers(kind, env, depth)}end)"

    def comprehension(self, kind, env, depth, options="", body=None):
        inner, parts = dict(env), []
        for _ in range(self.pick(1, 1, 2)):
            source, bound = self.expression(self.pick("list", "list", "map"), inner, depth), {}
            pattern = self.pattern("any", inner, bound, self.pick(0, 0, 1))
            inner |= bound
            parts.append(f"{pattern}{self.when(inner, bare=False)} <- {source}")
            if self.chance(0.3):
                parts.append(self.condition(inner, depth))
        if body is None:
            options = self.pick("", "", ", uniq: true", ", into: []")
        text = body(inner) if body else self.block("any", inner, depth)
        return f"(for {', '.join(parts)}{options} do\n{text}\nend)"

    def fold(self, kind, env, depth):
        item, total = self.random.sample(NAMES, 2)
        initial = self.expression(kind, env, depth)
        if self.chance(0.3):

            def body(inner):
                return f"{total} ->\n{self.block(kind, {**inner, total: kind}, depth)}"

            return self.comprehension(kind, env, depth, f", reduce: {initial}", body)
        step = self.block(kind, {**env, item: "any", total: kind}, depth)
        source = self.expression("list", env, depth)
        return f"Enum.reduce({source}, {initial}, fn {item}, {total} ->\n{step}\nend)"

    def invoke(self, kind, env, depth):
        options = [f"then(«any», «fn {kind}»)", f"tap(«{kind}», «fn any»)"]
        for name, known in env.items():
            if known == "function" and kind == "any":
                options += [f"{name}.(«any»)"] * 3
            if known == "functions" and kind in ("any", "list"):
                options += [f"Enum.map({name}, & &1.(0))"] * 3
        for name, kinds, required, result in self.helpers:
            if kind in (result, "any"):
                given = kinds[: self.pick(required, len(kinds))]
                options += [f"{name}({', '.join(f'«{each}»' for each in given)})"] * 4
        return self.fill(self.pick(*options), env, depth)
