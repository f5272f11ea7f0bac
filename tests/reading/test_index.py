from oban2ojs.elixir import values as v
from oban2ojs.model import terms as t
from tests.reading.apps import index_of, module


def result(index, name, function, *args):
    found = index.module(name).function(function, len(args))
    return index.evaluator.run(found, list(args), t.Term(at=found.clauses[0].at))


def test_a_module_is_found_without_parsing_the_others():
    index = index_of(
        {
            "lib/a.ex": "defmodule A do\n defmodule B.C do\n end\nend",
            "lib/other.ex": "defmodule Other do\n defmodule B.C do (((",
        }
    )
    assert index.module("A.B.C").at.line == 2
    assert index.module("A.Missing") is None
    assert not index.failures


def test_aliases_have_lexical_scope():
    index = index_of("""
        defmodule M do
          def before, do: B
          alias A.{B, C}
          alias C.D, as: E
          def later, do: {B, E.F, Elixir.B}
          def inner do
            alias X.B
            B
          end
          defmodule Nested do
            def outer, do: {B, Nested, __MODULE__.G}
          end
        end
    """)

    def names(value):
        return list(map(v.module_name, value if isinstance(value, tuple) else [value]))

    assert names(result(index, "M", "before")) == ["B"]
    assert names(result(index, "M", "later")) == ["A.B", "A.C.D.F", "B"]
    assert names(result(index, "M", "inner")) == ["X.B"]
    assert names(result(index, "M.Nested", "outer")) == ["A.B", "M.Nested", "M.Nested.G"]


def test_attributes_have_their_value_at_each_point():
    index = index_of(module("@a 1\ndef first, do: @a\n@a @a + 1\ndef second, do: @a"))
    assert (result(index, "M", "first"), result(index, "M", "second")) == (1, 2)


def test_defaults_delegates_guards_and_imports():
    index = index_of(
        module("def f(a \\\\ 1, b, c \\\\ 3)\ndef f(a, b, c), do: [a, b, c]", "Lib")
        + module("""
            import Lib, except: [f: 3]
            defdelegate g(x), to: Lib, as: :f
            defguardp is_big(n) when n > 9
            def h(n) when is_big(n), do: f(n, 0)
            def h(_), do: :small
        """)
    )
    assert result(index, "M", "g", 2) == [1, 2, 3]
    assert result(index, "M", "h", 10) == [10, 0, 3]
    assert result(index, "M", "h", 9) == v.Atom("small")
    assert index.callee("f", 3, index.module("M").clauses[0].scope) is None


def test_docs_specs_and_struct_fields():
    index = index_of(
        module(
            '@moduledoc "Hi"\ndefexception [:a, b: 2]\n@doc "F"\n@spec f(x) :: x when x: t\n'
            "def f(a), do: a"
        )
        + module(
            (
                'schema "t" do\nfield :n, :integer, default: 0\nbelongs_to :user, U\n'
                "timestamps(updated_at: false)\nend"
            ),
            "S",
        )
    )
    found = index.module("M")
    assert (found.doc, found.is_exception, list(found.struct)) == ("Hi", True, ["a", "b"])
    assert index.fold(*found.struct["b"]) == 2
    assert found.function("f", 1).doc == "F"
    assert index.text(found.function("f", 1).specs[0]) == "f(x) :: x when x: t"
    assert set(index.module("S").struct) == {"id", "n", "user", "user_id", "inserted_at"}


def test_use_injects_functions_attributes_and_overridable_defaults():
    wrapper = module(
        """
        alias Deep.Helper
        defmacro __using__(opts) do
          {name, opts} = Keyword.pop(opts, :name, :size)
          quote do
            @limit unquote(opts[:limit])
            @before_compile unquote(__MODULE__)
            def unquote(name)(), do: {@limit, Helper, __MODULE__, unquote(__MODULE__)}
            def greet(a), do: [:base, a]
            defoverridable greet: 1
          end
        end
        defmacro __before_compile__(env) do
          quote do: def(last, do: unquote(Module.get_attribute(env.module, :late)))
        end
        """,
        "Base",
    )
    user = module(
        "alias Other.Helper\n@n 4\nuse Base, limit: @n + 1\ndef greet(a), do: super(a + 1)\n@late 7"
    )
    index = index_of({"lib/base.ex": wrapper, "lib/m.ex": user})
    assert result(index, "M", "size") == (5, *map(v.module_atom, ["Deep.Helper", "M", "Base"]))
    assert result(index, "M", "greet", 1) == [v.Atom("base"), 2]
    assert result(index, "M", "last") == 7


def test_definitions_in_loops_and_under_conditions():
    code = module("""
        for {name, n} <- [one: 1, two: 2] do
          def unquote(name)(), do: unquote(n)
        end
        if Mix.env() == :test do
          def mode, do: :fake
        else
          def mode, do: :real
        end
        if System.get_env("A") do
          @x 1
          def either, do: 1
        else
          @x 2
          def either, do: 2
        end
        def x, do: @x
    """)
    index = index_of(code)
    assert result(index, "M", "two") == 2
    assert result(index, "M", "mode") == v.Atom("real")
    assert result(index_of(code, env="test"), "M", "mode") == v.Atom("fake")
    assert not v.is_known(result(index, "M", "either"))
    assert not v.is_known(result(index, "M", "x"))


def test_a_hook_that_adds_itself_comes_to_an_end():
    hook = module("defmacro __before_compile__(_), do: quote(do: @before_compile(Hook))", "Hook")
    assert index_of(hook + module("@before_compile Hook")).module("M")


def test_a_macro_that_uses_itself_comes_to_an_end():
    loop = module("defmacro __using__(_), do: quote(do: (use Loop; use Loop))", "Loop")
    assert index_of(loop + module("use Loop\ndef f, do: 1")).module("M").function("f", 0)
