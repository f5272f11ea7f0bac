"""Random workers that also use a schema, a plain struct, and ports with and without specs.

Each has a module `Lib` of random functions, which Elixir answers for the translated worker.
"""

from tests.bodies.differential import Case, Run
from tests.bodies.generator import ARGS, WORKER, Generator
from tests.bodies.random_patterns import KINDS, NAMES

OWN_KINDS = ("item", "maybe", "items", "result", "record", "set")
FIELDS = {
    "int": ("id", "count"),
    "str": ("name",),
    "bool": ("on",),
    "list": ("tags", "parts"),
    "any": ("id", "name", "on", "state", "at", "day", "price", "ratio", "part", "extra"),
}
# For each kind: a true spec, and a value of that type made from any `value`.
SPECS = {
    "int": ("integer", "if(is_integer(value), do: value, else: 0)"),
    "str": ("String.t() | nil", "if(is_binary(value), do: value)"),
    "bool": ("boolean", "!!value"),
    "list": ("[String.t()]", "Enum.filter(List.wrap(value), &is_binary/1)"),
    "maybe": ("Item.t() | nil", "if(is_struct(value, Item), do: value)"),
    "result": (
        "{:ok, Item.t()} | {:error, :gone}",
        "if(is_struct(value, Item), do: {:ok, value}, else: {:error, :gone})",
    ),
}
GUARDS = ("is_integer(n)", "is_binary(s)", "is_list(xs)", "is_map(m)")

MODULES = """defmodule {module}.Part do
  use Ecto.Schema

  @primary_key false
  embedded_schema do
    field :size, :integer
  end
end

defmodule {module}.Item do
  use Ecto.Schema

  @primary_key {{:id, :id, []}}
  @type t :: %__MODULE__{{}}
  embedded_schema do
    field :name, :string
    field :count, :integer, default: 0
    field :on, :boolean
    field :state, Ecto.Enum, values: [:a, :b, :ok]
    field :tags, {{:array, :string}}, default: []
    field :at, :utc_datetime_usec
    field :day, :date
    field :price, :decimal
    field :ratio, :float
    field :extra, :map, virtual: true
    embeds_one :part, {module}.Part
    embeds_many :parts, {module}.Part
  end
end

defmodule {module}.Crate do
  use Ecto.Schema

  @primary_key false
  embedded_schema do
    has_one :part, {module}.Part
    has_many :parts, {module}.Part
  end
end

defmodule {module}.Box do
  defstruct [:a, b: 1]
end

defmodule {module}.Lib do
  alias {module}.{{Box, Crate, Item, Part}}

  @limit 2
  @tags [:a, "a", 1]

  def item(0), do: %Item{{}}

  def item(1) do
    %Item{{id: 1, name: "a", on: true, state: :a, tags: ["a", "b"], day: ~D[2024-02-29],
      at: ~U[2024-01-01 10:00:00.000000Z], part: %Part{{size: 2}}, ratio: 1.0}}
  end

  def item(other) do
    %Item{{id: 0, name: "", count: 7, on: false, state: :ok, at: ~U[2024-01-01 10:00:00.120000Z],
      parts: [%Part{{}}, %Part{{size: 1}}], extra: other, ratio: 2.5}}
  end

  def find(key), do: if(key, do: item(key))

  def all(keys), do: Enum.map(List.wrap(keys), &item/1)

  {functions}

  defp hide(value), do: :erlang.element(1, {{value}})
  defp trace(value), do: value
  defp show(value), do: inspect(value, charlists: :as_lists, limit: :infinity)
end

"""
OUTCOMES = """  def perform(%Oban.Job{{args: %{{{head}}}}} = job) do
    with {{:ok, value}} <- run({args}, job), do: {{:ok, show(value)}}
  end
"""


def generate(seed):
    return _Typed(seed).case(f"Generated.W{seed}")


class _Typed(Generator):
    in_lib = False

    def case(self, module):
        self.in_lib, self.ports = True, []
        functions = "\n\n  ".join(self.some(self.port, 1, 4))
        self.in_lib, self.helpers = False, []
        helpers = "\n\n  ".join(self.some(self.helper, 0, 2))
        gives_outcome = self.chance(0.35)
        body = self.block("result" if gives_outcome else "any", {**ARGS, "job": "job"}, 2)
        template = WORKER
        if gives_outcome:
            start, end = template.index("  def perform"), template.index("\n  defp run")
            template = template[:start] + OUTCOMES + template[end:]
        if guards := self.random.sample(GUARDS, self.pick(0, 1, 2, 4)):
            template = template.replace("= job) do", f"= job) when {' and '.join(guards)} do")
        template = template.replace(
            "\n\n", "\n  alias {module}.{{Box, Crate, Item, Lib, Part}}\n\n", 1
        )
        head = ", ".join(f'"{name}" => {name}' for name in ARGS)
        parts = {"head": head, "args": ", ".join(ARGS), "body": body, "helpers": helpers}
        parts = {name: text.replace("\n", "\n    ") for name, text in parts.items()}
        worker = template.format(module=module, **parts)
        functions = functions.replace("\n", "\n    ")
        runs = tuple(Run(self.args(), self.pick(1, 2, 3)) for _ in range(4))
        return Case(module, MODULES.format(module=module, functions=functions) + worker, runs)

    def port(self):
        name, takes = f"port{len(self.ports)}", self.pick("any", *KINDS, "item")
        gives = self.pick(*KINDS, *OWN_KINDS, "result")
        body, spec = self.block(gives, {"x": takes}, self.pick(1, 2)), ""
        if gives in SPECS and self.chance(0.5):
            claim, made = SPECS[gives]
            spec, body = f"@spec {name}(term) :: {claim}\n", f"value = (\n{body}\n)\nhide({made})"
        self.ports.append((name, takes, gives))
        return f"{spec}def {name}(x) do\n{body}\nend"

    def helper(self):
        if self.chance(0.4):
            return super().helper()
        name, kinds = f"own{len(self.helpers)}", [self.pick(*OWN_KINDS)]
        gives, count, lines = self.pick(*KINDS, *OWN_KINDS), self.pick(1, 2, 3), []
        for position in range(count):
            env = {}
            head = self.pattern(kinds[0], {}, env, 0 if position == count - 1 > 0 else 2)
            lines.append(f"defp {name}({head}) do\n{self.block(gives, env, 1)}\nend")
        self.helpers.append((name, kinds, 1, gives))
        return "\n".join(lines)

    def lib(self, call):
        return call if self.in_lib else f"Lib.{call}"

    def literal(self, kind):
        key = self.pick("0", "1", "1", "2")
        match kind:
            case "item":
                return self.pick(self.lib(f"item({key})"), '%Item{id: 3, name: "b", state: :b}')
            case "maybe":
                return self.lib(f"find({self.pick(key, 'nil')})")
            case "items":
                return self.lib("all([0, 1, 2])")
            case "result":
                return self.pick("{:error, :a}", f"{{:ok, {self.literal('item')}}}", "{:ok, 1}")
            case "record":
                return '%{a: 1, b: "b"}'
            case "set":
                return self.pick("MapSet.new()", 'MapSet.new([1, "a", :a])')
        return super().literal(kind)

    def statement(self, env, depth):
        if not self.chance(0.4):
            return super().statement(env, depth)
        name, kind = self.pick(*NAMES), self.pick(*OWN_KINDS)
        value = self.expression(kind, env, depth)
        if self.chance(0.15):
            return value
        if kind == "result" and self.chance(0.3):
            env[name] = "any"
            return f"{{:ok, {name}}} = {value}"
        env[name] = kind
        return f"{name} = {value}"

    def data(self, kind, env, depth):
        if kind not in OWN_KINDS and not self.chance(0.45):
            return super().data(kind, env, depth)
        field, other = self.pick(*FIELDS.get(kind, ("id",))), self.pick(*FIELDS["any"])
        key = f"& &1.{other}"
        templates = {
            "item": [
                self.lib("item(«any»)"),
                f"(«maybe» || {self.literal('item')})",
                "trace(%{«item» | count: 5, state: :b})",
                self.pick('%Item{name: "n", parts: [%Part{size: 3}]}', "%Item{count: «int»}"),
            ],
            "maybe": [self.lib("find(«any»)"), "List.first(«items»)", "«item»"],
            "items": [
                self.lib("all(«list»)"),
                f"Enum.{self.pick('filter', 'reject', 'sort_by', 'uniq_by')}(«items», {key})",
                "[«item» | Enum.to_list(«items»)]",
            ],
            "result": [
                "{:ok, «item»}",
                "{:ok, «any»}",
                "if(«any», do: {:ok, «str»}, else: {:error, «any»})",
                "(with {:ok, got} <- «result», {:ok, _} <- «result», do: {:ok, got})",
                self.pick("{:error, :b}", "{:cancel, :a}", "{:snooze, 3}", ":ok", "{:error, 1}"),
            ],
            "record": ["%{a: «int», b: «str»}", "trace(%{«record» | a: 2})", "%Box{a: «any»}"],
            "set": [
                self.pick("MapSet.new(«list»)", "Enum.into(«list», «set»)"),
                f"MapSet.{self.pick('put', 'delete')}(«set», «any»)",
                f"MapSet.{self.pick('union', 'intersection', 'difference')}(«set», «set»)",
            ],
            "int": [
                f"(«item».{field} || 0)",
                "length(«items»)",
                self.pick("(«record».a || 1)", "MapSet.size(«set»)"),
            ],
            "str": ["(«item».name || «str»)", f'"<#{{«item».{self.pick(*FIELDS["any"][:8])}}}>"'],
            "bool": [
                f"(«item».{other} {self.pick('==', '!=', '<', '===')} «item».{other})",
                f"(«item».{other} {self.pick('==', '!=', '>')} {self.scalar('any')})",
                "(«item».state in [:a, :ok])",
                f"is_nil(«item».{other})",
                "is_nil(«maybe»)",
                f"is_nil(%Crate{{{self.pick('', 'part: %Part{}')}}}.{self.pick('part', 'parts')})",
                self.pick("MapSet.member?(«set», «any»)", "MapSet.disjoint?(«set», «set»)"),
            ],
            "list": [
                f"«item».{field}",
                f"Enum.map(«items», & &1.{other})",
                "«items»",
                self.pick("MapSet.to_list(«set»)", "(for member <- «set», do: member)"),
                self.pick(
                    'Enum.map([«map», «any»], fn row -> {row["a"], row["b"]} end)',
                    "Keyword.put([a: «any», b: 1], :b, «any»)",
                    "([a: «any», b: 2] ++ List.wrap(«list»))",
                ),
            ],
            "map": [
                "«record»" if self.chance(0.2) else "Map.take(«item», [:id, :at])",
                "Map.merge(«map», %{a: «any», state: :a})",
            ],
            "any": [
                *(f"«{one}»" for one in OWN_KINDS),
                f"«item».{field}",
                f"«item».{field}",
                f"Map.get(«item», :{field})",
                f"(«maybe» && «item».{field})",
                f"«maybe».{field}",
                "«item».part.size",
                "«record».b",
                f'(row = {self.pick("«map»", "«any»")}; {{row["a"], «any», row["b"]}})',
                f"(row = «maybe»; if(«bool», do: row.{field}, else: {{row.id, row.{other}}}))",
                self.pick(
                    "Keyword.get(trace(«list»), :a, «any»)",
                    "(«list» |> Stream.each(«fn any») |> Stream.run())",
                ),
            ],
        }[kind]
        if not self.in_lib:
            fitting = (one for one in self.ports if kind in (one[2], "any"))
            templates += [f"Lib.{name}(«{takes}»)" for name, takes, _ in fitting] * 2
        template = self.pick(*templates)
        for one in ("item", "maybe", "record"):
            template = template.replace(f"«{one}».", f"(«{one}»).")
        return self.fill(template, env, depth)

    def choose(self, kind, env, depth):
        if self.chance(0.5):
            return super().choose(kind, env, depth)
        subject = self.pick(*OWN_KINDS, "result")
        clauses = self.clauses(subject, kind, env, depth, self.pick(2, 3))
        return f"(case {self.expression(subject, env, depth)} do\n{clauses}\nend)"

    def qualifier(self, arrow_kind, env, depth):
        if self.chance(0.6):
            return super().qualifier(arrow_kind, env, depth)
        kind, bound = self.pick("result", "result", "maybe"), {}
        value = self.expression(kind, env, depth)
        pattern = self.pattern(kind, env, bound, 1)
        env |= bound
        return f"{pattern} <- {value}"

    def pattern(self, kind, outer, bound, depth):
        if kind == "any" and depth and self.chance(0.15):
            kind = "item"
        if kind not in OWN_KINDS or depth == 0:
            return super().pattern(kind, outer, bound, depth)

        def inner(of_kind):
            return self.pattern(of_kind, outer, bound, self.pick(0, 0, depth - 1, 1))

        def item():
            fields = self.random.sample(FIELDS["any"], self.pick(0, 1, 1, 2))
            pairs = ", ".join(f"{name}: {inner('any')}" for name in fields)
            whole = f"%{self.pick('Item', 'Item', '')}{{{pairs}}}"
            return (
                f"({whole} = {self.pattern('item', outer, bound, 0)})"
                if self.chance(0.4)
                else whole
            )

        options = {
            "item": [item],
            "maybe": [item, lambda: "nil"],
            "items": [
                lambda: "[]",
                lambda: f"[{inner('item')} | {self.pattern('items', outer, bound, 0)}]",
            ],
            "result": [lambda: f"{{:ok, {inner('any')}}}"] * 2
            + [lambda: f"{{:error, {inner('any')}}}"],
            "set": [lambda: self.pattern("set", outer, bound, 0), lambda: "%MapSet{}"],
            "record": [lambda: f"%{{a: {inner('any')}}}", lambda: f"%Box{{b: {inner('any')}}}"],
        }
        return self.pick(*options[kind])()
