"""Applications in which each of thirty steps doubles the one before."""

import re

from tests.reading.apps import module, worker

STEPS = range(1, 31)


def chain(first, step):
    """In `step`, `N` is its number and `P` the one before."""
    steps = (re.sub(r"P\b", str(n - 1), re.sub(r"N\b", str(n), step)) for n in STEPS)
    return "\n".join([first, *steps])


def using(value, above="", before=""):
    """A worker that returns the value, and enqueues itself with it."""
    body = f"""
        {above}
        def perform(_) do
          {before}
          Oban.insert(new(%{{a: {value}}}, meta: %{{b: {value}}}))
          {{:ok, {value}}}
        end
    """
    return {"lib/big.ex": worker("Big", body=body)}


def attributes(step, first="1"):
    return using("@a30", chain(f"@a0 {first}", f"@aN {step}"))


def variables(step, first="1", value="x30"):
    return using(value, before=chain(f"x0 = {first}", f"xN = {step}"))


def configured(script):
    return using("Application.get_env(:app, :x)") | {"config/config.exs": script}


TWINS = chain("x0 = 1\ny0 = 1", "xN = [xP, xP]\nyN = [yP, yP]")
QUOTES = chain("q0 = quote(do: 1)", "qN = quote(do: f(unquote(qP), unquote(qP)))")
BLOCKS = chain("q0 = quote(do: 1)", "qN = quote do\nunquote(qP)\nunquote(qP)\nend")

ATTRIBUTES = {
    "lists": attributes("[@aP, @aP]"),
    "maps": attributes("%{l: @aP, r: @aP}"),
    "strings": attributes("@aP <> @aP", '"ab"'),
    "interpolation": attributes('"#{@aP}#{@aP}"', '"ab"'),
    "appending": attributes("@aP ++ @aP", "[1]"),
    "calls": attributes("Lib.f(@aP, @aP)", 'System.get_env("A")'),
    "one name": using("@a", chain("@a 1", "@a {@a, @a}")),
    "an option": {
        "lib/big.ex": module(
            chain("@a0 1", "@aN [@aP, @aP]") + "\nuse Oban.Worker, tags: @a30", "Big"
        )
    },
}
OTHERS = {
    "defaults": using("f30()", chain("defp f0, do: 1", r"defp fN(x \\ [fP(), fP()]), do: x")),
    "guards": {
        "lib/big.ex": worker(
            "Big",
            body=chain("defguardp g0(x) when x > 1", "defguardp gN(x) when gP(x) or gP(x)")
            + "\ndef perform(job) when g30(job.attempt), do: :ok",
        )
    },
    "structs": using("%S30{}")
    | {
        "lib/s.ex": chain(
            "defmodule S0, do: defstruct([:l])",
            "defmodule SN do\n@derive Jason.Encoder\ndefstruct l: %SP{}, r: %SP{}\nend",
        )
    },
    "variables": variables("[xP, xP]"),
    "variables as keys": variables("{xP, xP}", value="%{x30 => 1}"),
    "variables in maps": variables("%{l: xP, r: xP}"),
    "strings": variables("xP <> xP", '"ab"'),
    "appending": variables("xP ++ xP", "[1]"),
    "flattening": variables("List.flatten([xP, xP])", "[Lib.f()]"),
    "replacing": variables('String.replace(xP, "a", xP)', '"aa"'),
    "joining": variables("[Enum.join(xP ++ xP, hd(xP)) | xP]", '["ab"]'),
    "squaring": variables("xP * xP", "3"),
    "branches": variables("if(Lib.f(), do: [xP, 1], else: [xP, xP])"),
    "twins": using("if(Lib.f(), do: x30, else: y30)", before=TWINS),
    "closures": variables("fn -> [xP.(), xP.()] end", "fn -> 1 end", "x30.()"),
    "a loop": using("Enum.reduce(1..900, 1, fn _, x -> [x, x] end)"),
    "a loop over a large value": using(
        "Enum.map(1..900, fn n -> x15 == [n] end)", before=chain("x0 = 1", "xN = [xP, xP]")
    ),
    "functions": using("f30()", chain("defp f0, do: 1", "defp fN, do: [fP(), fP()]")),
    "a pipe": using("1" + " |> twice()" * 30, "defp twice(x), do: [x, x]"),
    "a pipe of the library's": using("[1]" + " |> Enum.split(1) |> List.wrap()" * 30),
    "a backoff": {
        "lib/big.ex": worker(
            "Big",
            "max_attempts: 1000",
            chain("defp f0, do: 1", "defp fN, do: fP() + fP()")
            + "\ndef backoff(_), do: f9()\ndef timeout(_), do: f30()\ndef perform(_), do: :ok",
        )
    },
    "macro calls": using(
        "twice(" * 30 + "1" + ")" * 30,
        "defmacrop twice(x), do: quote(do: [unquote(x), unquote(x)])",
    ),
    "macros": using(
        "m30()", chain("defmacrop m0, do: 1", "defmacrop mN, do: quote(do: [mP(), mP()])")
    ),
    "quotes": using("big()", f"defmacrop big do\n{QUOTES}\nq30\nend"),
    "quoted statements": using("1", "use Wrap")
    | {"lib/wrap.ex": module(f"defmacro __using__(_) do\n{BLOCKS}\nq30\nend", "Wrap")},
    "uses": using("1", "use W30")
    | {
        "lib/wrap.ex": chain(
            "defmodule W0, do: defmacro(__using__(_), do: 1)",
            "defmodule WN do\ndefmacro __using__(_), do: quote(do: (use WP; use WP))\nend",
        )
    },
    "fragments": using("unquote(x30)", chain("x0 = 1", "xN = [xP, xP]")),
    "settings": configured(chain("x0 = 1", "xN = [l: xP, r: xP]") + "\nconfig :app, x: x30" * 2),
    "settings that read settings": configured(
        chain(
            "config :app, x0: 1",
            "config :app, xN: [Application.get_env(:app, :xP), Application.get_env(:app, :xP)]",
        )
        + "\nconfig :app, x: Application.get_env(:app, :x30)"
    ),
    "options": configured(
        chain("x0 = 1", "xN = [l: xP, r: xP]")
        + "\nconfig :app, Oban, repo: R, queues: x30, plugins: [{Oban.Plugins.Cron, crontab: x30}]"
        * 2
    ),
    "switches": configured(
        chain("config :app, Oban, repo: R", "if L.f(N), do: config(:app, Oban, queues: [qN: 1])")
    ),
    "imports": configured('import_config "c30.exs"')
    | {f"config/c{n}.exs": f'import_config "c{n - 1}.exs"\n' * 2 for n in STEPS}
    | {"config/c0.exs": "config :app, Oban, repo: R"},
}
