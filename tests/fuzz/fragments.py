"""What mutations put in: awkward text, names that the targets use, and Elixir's forms."""

TEXTS = [
    *('"', "'", '"""', "'''", "`", "```", "*/", "/*", "//", "#", "\\", "\\\\", "\\N{", "\\u12"),
    *("{{ 7*7 }}", "{{", "}}", "{% raw %}", "{#", "{", "}", "{0}", "%s", "%d %", "%!", "${x}"),
    *("\n", "\r", "\r\n", "\n\n\t", "\t", "\f", "\v", "\0", "\x1b[0m", "\x7f", "\x85", "\x1c"),
    *("\u2028", "\ufeff", "\u202e", "\xa0", "é", "日本", "😀", "ß", "İ", "ﬁ", "²"),
    *("../", "../../up", "/abs", "..", ".", " ", "  ", "", "-", "|", "</script>", "<!--", "''"),
    *("go:build x", "go:embed x", "+build x", "line a.go:1", "export f", "Deprecated: x", "- a"),
    *("fmt: off", "noqa", "type: int", "coding: latin-1", "1. a", "# A", "[a]: http://a.example"),
    *("ex.Nope(1)", "time.Now()", "atom.Nope", "policies.Nope", 'NotPorted("x")', "long " * 30),
]
NAMES = """
    type func range map chan go select var const import package interface struct switch default
    defer goto break continue return len any string error int bool append panic recover new make
    init main iota class lambda from pass yield async await global is with as assert del try match
    self print list dict str id object isinstance float tuple super exec
    ex job ctx atom runtime oban policies ports handlers context time math strings json logger log
    args perform timeout backoff process err ok value result w t port annotations testing internal
    _ _x __x __x__ x_ x__y x1 x_1 x? x! is_x x_or_raise xY x_y é ñandú 日本 µ ª test x_test x_linux
""".split()  # noqa: SIM905
MODULES = """
    Ex Job Atom Runtime Oban Policies Ports Handlers Context Time Main Init Internal Test Testdata
    Vendor Go Type Func Class None True Any Error String Strings Math Json JSON Os Con Aux
    A.Test A.Windows A.Linux A.Amd64 A_B A.B AB Ab A.Args NotPorted Exception Self Elixir Elixir.A
""".split()  # noqa: SIM905
VALUES = (
    r"""
    nil ; true ; false ; 0 ; -1 ; 1.5 ; -0.0 ; 1.0e308 ; 5.0e-324 ; 10 ** 40 ; 0xFF ; ?a ; 1 / 0
    9223372036854775807 ; 9223372036854775808 ; -9223372036854775808 ; 4294967296 ; div(1, 0)
    x ; _ ; ^x ; :a ; :"" ; :+ ; [] ; {} ; %{} ; "" ; 'a' ; '' ; <<>> ; <<255>> ; <<1::3>> ; W
    [1 | 2] ; [a: 1] ; [a: 1, a: 2] ; [[]] ; {1} ; {:a, []} ; {[], 1} ; {W, 1, 2} ; %{[] => 1}
    %{a: 1, a: 2} ; %{1 => 1, 1.0 => 2} ; %{"a" => 1, a: 2} ; 1..0//-1 ; 1..3 ; (..) ; %W{} ; %_{}
    "\xFF" ; "\0" ; :"\u{D800}" ; (& &1) ; (fn -> 1 end) ; (&f/0) ; (&Enum.map/2) ; (&+/2) ; @x
    f() ; () ; __MODULE__ ; __ENV__ ; __STACKTRACE__ ; __DIR__ ; unquote(x) ; quote(do: 1) ; self()
    raise(x) ; raise("a") ; throw(1) ; exit(:a) ; if(x, do: 1, else: [a: 2]) ; if(x, do: W)
    ~D[1] ; ~D[2030-01-01] ; ~U[2030-01-01 00:00:00Z] ; ~T[01:02:03] ; ~r/a(/ ; ~r/(?<a>.)\1/iu
    ~w(a b)a ; ~w() ; ~c"a" ; ~S(\) ) ; Enum.map(x, & &1) ; Keyword.merge(x, a: 1) ; new(%{})
    :infinity ; {:snooze, 1} ; {:cancel, 1} ; {1, :day} ; %Oban.Job{} ; super() ; binding()
""".strip()
    .replace("\n", ";")
    .split(";")
)
# Each `□` takes the expression that was there, a variable of the file, or a value.
FORMS = (
    r"""
    (□) ; [□] ; [□ | □] ; {□, □} ; %{□ => □} ; %{□ | a: □} ; %Oban.Job{args: □} ; [a: □] ; "a#{□}"
    :"a#{□}" ; 'a#{□}' ; ~s(#{□}) ; ~w(#{□} b) ; ~r/#{□}/ ; <<□>> ; <<□::binary-size(□), _::binary>>
    <<□::utf8, □::16>> ; (□ = □) ; (_ = □) ; ({x, x} = □) ; (x = □) ; (□ + □) ; (□ - □) ; (□ * □)
    (□ / □) ; (□ ** □) ; (-□) ; (+□) ; (!□) ; (not □) ; (□ and □) ; (□ or □) ; (□ && □) ; (□ || □)
    (□ == □) ; (□ != □) ; (□ === □) ; (□ < □) ; (□ >= □) ; (□ <> □) ; (□ ++ □) ; (□ -- □) ; (□ =~ □)
    (□ in □) ; (□ in [□, □]) ; (□ not in □..□) ; (□..□//□) ; (□ |> □) ; (□).a ; (□).a() ; (□)[□]
    (□).(□) ; (&(□)) ; (&[&1, □]) ; (fn □ -> □ end) ; (fn -> □ end).() ; (fn □ when □ -> □ end)
    if(□, do: □) ; if(□, do: □, else: □) ; unless(□, do: □) ; (if □ do¶else¶□¶end) ; (□¶□)
    (case □ do¶□ -> □¶end) ; (case □ do¶□ when □ -> □¶□ -> □¶_ -> □¶end) ; (cond do¶□ -> □¶end)
    (cond do¶□ -> □¶true -> □¶□ -> □¶end) ; with(□ <- □, do: □) ; with(do: □) ; match?(□, □)
    (with □ <- □, □ = □ do¶□¶else¶□ -> □¶end) ; for(□ <- □, do: □) ; for(□ <- □, □, into: □, do: □)
    (for x <- □, reduce: □ do¶□ -> □¶end) ; for(<<x <- □>>, uniq: true, do: □) ; (try do¶□¶end)
    (try do¶□¶rescue¶x -> □¶end) ; (try do¶□¶after¶□¶end) ; (try do¶□¶catch¶□, □ -> □¶end)
    (try do¶□¶rescue¶x in [KeyError, A] -> □¶else¶□ -> □¶end) ; (receive do¶□ -> □¶end)
    raise(□) ; raise(□, □) ; reraise(□, __STACKTRACE__) ; throw(□) ; then(□, □) ; tap(□, □)
    is_nil(□) ; is_map_key(□, □) ; is_struct(□, □) ; is_function(□, □) ; elem(□, □) ; apply(□, □, □)
    put_in((□).a[□], □) ; update_in(□, [□], □) ; get_in(□, □) ; struct(□, □) ; inspect(□, □)
    Enum.map(□, fn □ -> □ end) ; Enum.each(□, fn □ -> □ end) ; Enum.filter(□, &(&1 == □))
    Enum.reduce(□, □, fn □, □ -> □ end) ; Enum.reduce_while(□, □, fn x, _ -> {:halt, □} end)
    Logger.info(□) ; Logger.error(□, a: □) ; Logger.debug(fn -> □ end) ; Logger.log(□, □)
    Application.get_env(:a, □, □) ; Application.compile_env(:a, :b, □) ; System.get_env(□, □)
    Oban.insert(new(□)) ; Oban.insert!(new(%{a: □}, □)) ; Oban.insert(new(%{}, schedule_in: □))
    Oban.insert(new(%{□ => □}, queue: □, tags: [□], meta: %{a: □})) ; Oban.insert_all([□])
    Oban.insert(new(%{}, unique: [period: □, keys: □], priority: □)) ; Oban.cancel_job(□)
    Repo.transaction(fn -> □ end) ; Repo.all(from(r in A, where: r.a == ^□)) ; Other.call(□, □)
""".strip()
    .replace("\n", ";")
    .replace("¶", "\n")
    .split(";")
)
PATTERNS = (
    r"""
    _ ; nil ; 1 ; -1.5 ; :ok ; "a" ; [] ; [□] ; [□ | □] ; [□, □ | _] ; {} ; {□} ; {□, □}
    {:ok, □} ; {:error, □} ; {:snooze, □} ; %{} ; %{a: □} ; %{"a" => □, 1 => □} ; %{^□ => □} ; ^□
    %□{a: □} ; %A{b: □} ; %Oban.Job{id: □} ; (□ = □) ; ("a" <> □) ; <<□, □::binary>> ; <<□::utf8>>
    <<□::16, □::binary-size(□)>> ; ([1] ++ □) ; (□..□//_) ; [a: □] ; 'a' ; ~D[2030-01-01] ; □
    {□, □, □, □}
""".strip()
    .replace("\n", ";")
    .split(";")
)
NOISE = [
    "",
    "\\",
    '"',
    '"""',
    "#{",
    "(",
    ")",
    "do",
    "end",
    ",",
    "\r",
    "\0",
    "|>",
    "~S(",
    "\n(",
    "&",
]
