"""Which functions are translated, which stay ports, and why."""

from textwrap import dedent

import pytest

from oban2ojs import ir
from oban2ojs.config import Config
from oban2ojs.elixir.index import Index
from oban2ojs.link.program import translate
from oban2ojs.model.source import SourceFile, Sources
from oban2ojs.oban.application import read_application

REPO = """
defmodule Shop.Repo do
  use Ecto.Repo, otp_app: :shop, adapter: Ecto.Adapters.Postgres
end
"""
SCHEMAS = """
defmodule Shop.Order do
  use Ecto.Schema
  schema "orders" do
    field :total, :integer
    belongs_to :customer, Shop.Customer
  end
end

defmodule Shop.Customer do
  use Ecto.Schema
  schema "customers" do
    field :name, :string
    field :card, Shop.Encrypted.Binary
  end
end
"""


def convert(*bodies, others="", repo=REPO, config="", written=(), port=(), chosen=(), lock=""):
    """Each body is the `perform` of a worker: Shop.W1, Shop.W2 and so on."""
    workers = "".join(
        f"""
        defmodule Shop.W{number} do
          use Oban.Worker
          import Ecto.Query
          alias Shop.{{Customer, Order, Repo}}
          def perform(%{{args: args}}) do
            {body}
          end
        end
        """
        for number, body in enumerate(bodies, 1)
    )
    texts = {
        "lib/workers.ex": workers,
        "lib/others.ex": dedent(others),
        "lib/repo.ex": repo + SCHEMAS,
        "config/config.exs": f"import Config\n{dedent(config)}",
    }
    files = tuple(SourceFile(path, text.encode()) for path, text in texts.items())
    sources = Sources("shop", files, lock_files=(SourceFile("mix.lock", lock.encode()),))
    index = Index(sources.files)
    app = read_application(sources, index, Config())
    index.supplied.ports, index.supplied.translated = tuple(port), tuple(chosen)
    return translate(index, app, written=frozenset(written))


def ports(program, number=1):
    return list(program.workers[f"Shop.W{number}"].ports)


def why(program, label):
    return next(port.remains for port in program.ports.values() if port.label == label)


def shared(program):
    modules = (one for name, one in program.modules.items() if name not in program.workers)
    return sorted(str(function.ref) for module in modules for function in module.functions)


def module(name, *functions):
    return f"defmodule Shop.{name} do\n" + "\n".join(functions) + "\nend\n"


def test_what_needs_nothing_else_is_translated_with_its_delegates_and_defaults():
    others = module("Prices", "defdelegate net(amount), to: Shop.Tax") + module(
        "Tax", r"def net(amount, rate \\ 20), do: less(amount, rate)", "defp less(a, b), do: a - b"
    )
    program = convert('Shop.Prices.net(args["amount"])', others=others)
    assert program.workers["Shop.W1"].runs is ir.Runs.ALONE
    assert shared(program) == ["Shop.Prices.net/1", "Shop.Tax.less/2", "Shop.Tax.net/2"]


def test_a_function_stays_a_port_if_translating_it_would_leave_more():
    others = module(
        "Mail", "def send(to), do: log(Mailgun.post(to))", "defp log(x), do: Sentry.note(x)"
    )
    program = convert("Shop.Mail.send(args)", others=others)
    assert (ports(program), shared(program)) == (["Shop.Mail.send/1"], [])
    assert why(program, "Shop.Mail.send/1") == (
        "It calls `Mailgun.post/1`, which is not translated. It also reaches `Sentry.note/1`."
    )


def test_functions_that_share_one_port_give_way_to_it():
    others = module(
        "Mail", *(f"def {name}(to), do: Mailgun.post({{:{name}, to}})" for name in "ab")
    )
    program = convert("Shop.Mail.a(args)", "Shop.Mail.b(args)", others=others)
    assert ports(program, 1) == ports(program, 2) == ["Mailgun.post/1"]


def test_no_worker_gets_more_ports_for_the_sake_of_the_others():
    others = module("Mail", "def both(to), do: {Mailgun.post(to), Sentry.note(to)}")
    program = convert("Shop.Mail.both(args)", "{Mailgun.post(1), Sentry.note(2)}", others=others)
    assert ports(program) == ["Shop.Mail.both/1"]


def test_the_reason_leads_down_to_the_call_in_the_way():
    others = module(
        "Stock", "def count(id), do: ask(id) + 1", "defp ask(id), do: GenServer.call(:s, id)"
    )
    program = convert("Shop.Stock.count(args)", others=others)
    assert why(program, "Shop.Stock.count/1") == (
        "It has GenServer.call/2, which needs the BEAM (lib/others.ex:3)."
    )


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("File.read!(x)", "the project's disk"),
        ("String.to_existing_atom(x) && Dep.f()", "asks the running application"),
        ("x.run(1)", "a module that the source does not decide"),
        ('System.cmd("ls", [x])', "System.cmd/2"),
        ("require Tracer; Tracer.span(x)", "may be a macro"),
        ("import Gettext; gettext(x)", "which a dependency imports"),
        ("Application.get_env(:shop, x)", "a setting that the source does not name"),
    ],
)
def test_what_would_not_be_exact_outside_the_application_stays_there(code, cause):
    program = convert("Shop.A.f(args)", others=module("A", f"def f(x) do\n{code}\nend"))
    assert ports(program) == ["Shop.A.f/1"]
    assert cause in why(program, "Shop.A.f/1")


def test_a_worker_does_not_come_to_share_the_hole_of_another():
    others = module("A", "def f(x), do: Shop.W2.perform(%{args: x})")
    program = convert("Shop.A.f(args)", "send(self(), args)", others=others)
    assert (ports(program), program.workers["Shop.W1"].holes) == (["Shop.A.f/1"], ())


def test_the_settings_of_code_that_stays_in_elixir_are_not_copied():
    others = module("A", "def f, do: Agent.get(Application.get_env(:shop, :key), & &1)")
    assert convert("Shop.A.f()", others=others, config="config :shop, key: 1").settings == {}


@pytest.mark.parametrize(
    "call", ["Shop.Sms.send(args)", "Shop.Sms.through(Shop.Twilio, args)", "Shop.Sms.named(args)"]
)
def test_the_config_or_the_call_decides_a_behaviour(call):
    others = module(
        "Sms",
        "def send(text), do: impl().deliver(text)",
        "def through(module, text), do: module.deliver(text)",
        "def named(text) do\nsms = Application.fetch_env!(:shop, :sms)\nsms.deliver(text)\nend",
        "defp impl, do: Application.get_env(:shop, :sms, Shop.Fake)",
    ) + module("Twilio", "def deliver(text), do: {:ok, text}")
    program = convert(call, others=others, config="config :shop, sms: Shop.Twilio")
    assert ports(program) == []
    assert "Shop.Twilio.deliver/1" in shared(program)


def test_a_behaviour_that_the_environment_decides_stays_a_port():
    others = module("Sms", "def send(text), do: Application.get_env(:shop, :sms).deliver(text)")
    config = 'config :shop, sms: if(System.get_env("SMS"), do: Shop.Twilio, else: Shop.Fake)'
    assert ports(convert("Shop.Sms.send(args)", others=others, config=config)) == [
        "Shop.Sms.send/1"
    ]


def test_a_setting_is_found_through_the_application_s_own_reader():
    others = module("Config", "def get(key), do: Application.get_env(:shop, key)")
    program = convert("Shop.Config.get(:days)", others=others, config="config :shop, days: 3, b: 4")
    assert (ports(program), program.settings) == ([], {"shop": {"days": 3}})


PLAIN = module("A", "def f(x), do: x + 1", "def g(x), do: {Dep.one(x), Dep.two(x)}")


@pytest.mark.parametrize(
    "kept", [{"port": ["Shop.A.f/1"]}, {"port": ["Shop.A"]}, {"written": ["Shop.A.f/1"]}]
)
def test_a_listed_or_written_port_wins(kept):
    assert ports(convert("Shop.A.f(args)", others=PLAIN, **kept)) == ["Shop.A.f/1"]


@pytest.mark.parametrize("name", ["Shop.A", "Shop.A.g/1"])
def test_a_listed_function_is_translated_whatever_that_leaves(name):
    assert ports(convert("Shop.A.g(args)", others=PLAIN, chosen=[name])) == [
        "Dep.one/1",
        "Dep.two/1",
    ]


def test_a_written_call_of_the_repo_wins_in_the_function_that_makes_it():
    program = convert("Repo.get(Order, 1)", "Repo.all(Order)", written=["Shop.Repo.get/2"])
    assert (ports(program, 1), ports(program, 2)) == (["Shop.Repo.get/2"], [])


def test_the_bridge_offers_what_an_earlier_project_may_still_call():
    offered = convert("{Shop.A.f(args), Repo.get(Order, 1)}", others=PLAIN).offers().ports
    assert sorted(map(str, offered)) == ["Shop.A.f/1", "Shop.Repo.get/2"]


STAYS = module(
    "Stock",
    "def take(id) do\nGenServer.call(:stock, id)\nShop.Repo.delete_all(Shop.Order)\nend",
    "def ask(id), do: GenServer.call(:stock, id)",
    "def locked(work) do\nGenServer.call(:lock, 1)\nShop.Repo.transaction(work)\nend",
    "def run(multi) do\nGenServer.call(:lock, 1)\nShop.Repo.transaction(multi)\nend",
    "def steps, do: GenServer.call(:stock, :multi)",
    "def tenant, do: GenServer.call(:stock, Process.get(:tenant))",
) + module("Orders", "def clear, do: Shop.Repo.delete_all(Shop.Order)")


def test_a_transaction_may_hold_a_port_that_keeps_out_of_the_database():
    program = convert(
        "Repo.transaction(fn -> {Shop.Stock.ask(1), Shop.Orders.clear()} end)", others=STAYS
    )
    assert ports(program) == ["Shop.Stock.ask/1"]


@pytest.mark.parametrize(
    "body",
    [
        "Repo.transaction(fn -> {Shop.Stock.take(1), Shop.Orders.clear()} end)",
        "work = fn -> {Shop.Stock.take(1), Shop.Orders.clear()} end\nRepo.transaction(work)",
        "lazy = Stream.map([1], &Shop.Stock.take/1)\n"
        "Repo.transaction(fn -> {Stream.run(lazy), Shop.Orders.clear()} end)",
        "Shop.Stock.locked(fn -> Shop.Orders.clear() end)",
        "Ecto.Multi.new() |> Ecto.Multi.run(:a, fn _, _ -> {:ok, Shop.Orders.clear()} end)"
        " |> Shop.Stock.run()",
        "Ecto.Multi.new() |> Ecto.Multi.run(:a, fn _, _ -> {:ok, Shop.Orders.clear()} end)"
        " |> Ecto.Multi.run(:b, fn _, _ -> Shop.Stock.take(1) end) |> Repo.transaction()",
        "Shop.Stock.steps() |> Ecto.Multi.run(:a, fn _, _ -> {:ok, Shop.Orders.clear()} end)"
        " |> Repo.transaction()",
    ],
)
def test_a_transaction_is_never_split(body):
    program = convert(body, others=STAYS)
    assert "Shop.Orders.clear/0" in ports(program)
    assert program.tables == {}


def test_the_process_dictionary_is_the_project_s_only_where_no_port_reads_it():
    program = convert(
        "Process.put(:tenant, 1)\n{Shop.Stock.ask(1), Process.get(:tenant)}",
        "Process.put(:tenant, 1)\nShop.Stock.tenant()",
        others=STAYS,
    )
    assert [len(one.holes) for one in program.workers.values()] == [0, 1]


def test_a_task_is_the_project_s_only_where_it_calls_no_port():
    program = convert(
        "Task.await(Task.async(fn -> 1 end))",
        "Task.await(Task.async(fn -> Shop.Stock.ask(1) end))",
        "Task.async(fn -> 1 end)\n:ok",
        others=STAYS,
    )
    assert [bool(one.holes) for one in program.workers.values()] == [False, True, True]


@pytest.mark.parametrize(
    "body",
    [
        "Repo.get(Customer, 1)",
        "Order |> Repo.get(1) |> Repo.preload(:customer)",
        'Repo.insert(%Customer{name: "Ada"})',
        "{:ok, found} = Shop.People.find(1)\nRepo.update(Ecto.Changeset.change(found, name: nil))",
        "Repo.insert(%Order{customer: %Customer{}})",
    ],
)
def test_an_encrypted_field_keeps_what_touches_it_in_elixir(body):
    others = module("People", "def find(id), do: {:ok, Shop.Repo.get!(Shop.Customer, id)}")
    program = convert(body, others=others)
    assert program.tables == {}
    assert all("card" in port.remains for port in program.ports.values())


def test_the_other_fields_of_its_schema_can_be_read():
    assert ports(convert("Repo.all(from c in Customer, select: c.name)")) == []


def test_a_record_from_elixir_is_written_only_if_its_schema_shows():
    others = module(
        "Cache",
        "def order(id) do\nGenServer.call(:cache, id)\n{:ok, Shop.Repo.get!(Shop.Order, id)}\nend",
        "def any(id), do: GenServer.call(:cache, id)",
    )
    program = convert(
        "{:ok, order} = Shop.Cache.order(1)\nRepo.delete(order)",
        "%Order{} = order = Shop.Cache.any(1)\nRepo.delete(order)",
        "Repo.delete(Shop.Cache.any(1))",
        others=others,
    )
    assert ["Shop.Repo.delete/1" in ports(program, n) for n in (1, 2, 3)] == [False, False, True]
    assert "whose schema the source does not show" in why(program, "Shop.Repo.delete/1")


@pytest.mark.parametrize(
    ("repo", "config", "cause"),
    [
        (REPO.replace("Postgres", "SQLite3"), "", "not known to use PostgreSQL"),
        (REPO.replace("Postgres", "MyXQL"), "", "not known to use PostgreSQL"),
        (REPO.replace("end", "def prepare_query(_, q, o), do: {q, o}\nend"), "", "prepare_query"),
        (REPO.replace("end", "def default_options(_), do: []\nend"), "", "default_options"),
        (REPO, 'config :shop, Shop.Repo, parameters: [search_path: "a"]', "search_path"),
        (REPO, "config :shop, Shop.Repo, after_connect: {A, :f, []}", "after_connect"),
        (
            REPO + module("T", "def go(u) do\n{:ok, pid} = Shop.Repo.start_link(url: u)\n"
                          "Shop.Repo.put_dynamic_repo(pid)\nend"),
            "",
            "put_dynamic_repo",
        ),
    ],
)  # fmt: skip
def test_a_repo_that_may_answer_otherwise_stays_in_elixir(repo, config, cause):
    program = convert("Repo.all(Order)", repo=repo, config=config)
    assert cause in why(program, "Shop.Repo.all/1")


def with_archive(variable, code=""):
    config = f"""
        config :shop, Oban, repo: Shop.Repo
        config :shop, Shop.Repo, url: System.get_env("DATABASE_URL")
        config :shop, Shop.Archive, url: System.get_env("{variable}")
    """
    repos = REPO + REPO.replace("Shop.Repo", "Shop.Archive") + module("Plug", code)
    return convert("Shop.Archive.all(Order)", "Repo.all(Order)", repo=repos, config=config)


@pytest.mark.parametrize(
    ("variable", "remaining"), [("DATABASE_URL", []), ("ARCHIVE_URL", ["Shop.Archive.all/1"])]
)
def test_only_a_repo_with_oban_s_database_is_the_project_s(variable, remaining):
    program = with_archive(variable)
    assert (ports(program, 1), ports(program, 2)) == (remaining, [])


@pytest.mark.parametrize(("variable", "left"), [("DATABASE_URL", 0), ("ARCHIVE_URL", 1)])
def test_a_dynamic_repo_does_no_harm_if_every_repo_names_the_same_database(variable, left):
    program = with_archive(variable, "def call, do: Shop.Repo.put_dynamic_repo(Shop.Archive)")
    assert len(ports(program, 2)) == left


def test_a_query_that_is_given_to_a_port_stays_in_elixir():
    program = convert("Paginator.page(from o in Order, where: o.total > 1)")
    assert ports(program) == ["Ecto.Query", "Paginator.page/1"]
    assert "a query that is given to Paginator.page/1" in why(program, "Ecto.Query")


def test_a_query_of_too_many_variants_stays_in_elixir():
    step = 'query = if args["{0}"], do: where(query, total: {0}), else: query\n'

    def with_conditions(count):
        return convert(f"query = Order\n{''.join(map(step.format, range(count)))}Repo.all(query)")

    assert ports(with_conditions(4)) == []
    assert "more than 16 variants" in why(with_conditions(5), "Ecto.Query")


def test_emails_are_built_here_and_leave_one_port_to_render_and_one_to_deliver():
    emails = """
    defmodule Shop.Emails do
      use Phoenix.Swoosh, view: Shop.EmailView
      def hello(to), do: new() |> from("a@b.c") |> to({"", to}) |> render_body("hello.html", %{})
      def bye(to), do: new() |> to({"", to}) |> render_body("bye.html", %{})
    end

    defmodule Shop.Mailer do
      use Swoosh.Mailer, otp_app: :shop
      def post(email), do: deliver(email)
    end
    """
    bodies = (f'Shop.Mailer.post(Shop.Emails.{name}(args["to"]))' for name in ("hello", "bye"))
    program = convert(*bodies, others=emails, lock='"swoosh": {:hex, :swoosh, "1.16.0"}')
    assert ports(program, 1) == ["Shop.Emails.render_body/3", "Shop.Mailer.deliver/1"]
    assert ports(program, 2) == ports(program, 1)


def test_recipients_of_the_applications_own_leave_one_port_for_all_emails():
    emails = """
    defimpl Swoosh.Email.Recipient, for: Shop.Order do
      def format(order), do: {"", order.email}
    end

    defmodule Shop.Emails do
      import Swoosh.Email
      def hello(order), do: new() |> to(order) |> subject("Hello")
      def bye(order), do: new() |> to(order) |> subject("Bye")
    end

    defmodule Shop.Mailer do
      use Swoosh.Mailer, otp_app: :shop
      def post(email), do: Shop.Mailer.deliver(email)
    end
    """
    bodies = (f'Shop.Mailer.post(Shop.Emails.{name}(args["to"]))' for name in ("hello", "bye"))
    program = convert(*bodies, others=emails, lock='"swoosh": {:hex, :swoosh, "1.16.0"}')
    assert ports(program, 1) == ports(program, 2) == ["Shop.Mailer.deliver/1", "Swoosh.Email.to/2"]
