"""No port shows a query or a Repo call without the Repo's code that changes it."""

import pytest

from oban2ojs import ir
from oban2ojs.emit.port_notes import sections
from tests.bodies.translating import WORKER, program

FILTER = "def prepare_query(_, query, opts), do: {where(query, org_id: ^opts[:org]), opts}"
QUERY = 'from(c in "carts", where: c.stale)'
# So that only a hook can put the Repo's code in a stub.
NOTHING_BEHIND = ir.Behind((), ir.Footprint(), (), ())


def repo(code, name="Shop.Repo"):
    return f"defmodule {name} do\nuse Ecto.Repo, otp_app: :shop\n{code}\nend\n"


def ports(code, others, head=""):
    body = f"import Ecto.Query\n{head}\ndef perform(%{{args: args}}) do\n{code}\nend"
    return list(program(body, others=others).ports.values())


def stub(port):
    return "\n".join(text for section in sections(port, NOTHING_BEHIND) for text in section)


@pytest.mark.parametrize(
    ("head", "code"),
    [
        ("", f"Shop.Repo.delete_all({QUERY})"),
        ("", f"query = {QUERY}\nShop.Repo.all(query)"),
        ("", "Shop.Repo.get!(Shop.Cart, args)"),
        ("", "Shop.Repo.preload(args, :items)"),
        ("", "Enum.map(args, &Shop.Repo.reload/1)"),
        ("", "Shop.Repo.count(Shop.Cart)"),
        ("", "Shop.Repo.transaction(args)"),
        ("alias Shop.Repo, as: DB", f"DB.all({QUERY})"),
        ("import Shop.Repo", f"delete_all({QUERY})"),
        ("import Shop.Repo", "delete_all(Shop.Cart)"),
        ("import Shop.Repo, only: [get: 2]", "get(Shop.Cart, 1)"),
        ("@repo Shop.Repo", f"@repo.all({QUERY})"),
        ("", f"repo = args.repo\nrepo.all({QUERY})"),
        ("", "args.repo.get(args, 1)"),
        ("", "args.store.delete_all(args)"),
        ("", f"{{:ok, {QUERY}}}"),
    ],
)
def test_every_way_to_reach_the_repo_shows_its_filter(head, code):
    count = "def count(query), do: aggregate(query, :count)"
    [port] = ports(code, repo(f"{FILTER}\n{count}"), head)
    assert FILTER in stub(port)


INJECTING = f"""
defmodule Shop.Tenancy do
  defmacro __using__(_) do
    quote do
      {FILTER}
    end
  end
end
"""
SCOPING = "defmodule Shop.Scope do\ndef of(query), do: where(query, live: true)\nend\n"
FACADE = "defmodule Shop.Repo do\ndefdelegate all(query), to: Shop.DB\nend\n"


@pytest.mark.parametrize(
    ("others", "shown"),
    [
        (repo("def default_options(_), do: [prefix: tenant()]\ndefp tenant, do: 1"), "defp tenant"),
        (repo("@column :org\ndef prepare_query(_, q, o), do: {@column, q, o}"), "@column :org"),
        (repo("def prepare_query(_, q, o), do: {Shop.Scope.of(q), o}") + SCOPING, "live: true"),
        (repo("defoverridable all: 2\ndef all(q, o), do: super(limit(q, 5), o)"), "limit(q, 5)"),
        (INJECTING + repo("use Shop.Tenancy, key: :org"), FILTER),
        (INJECTING + repo("use Shop.Tenancy, key: :org"), "use Shop.Tenancy, key: :org"),
        (repo("use SoftDelete.Repo"), "use SoftDelete.Repo"),
        (repo(FILTER, "Shop.DB") + FACADE, FILTER),
    ],
)
@pytest.mark.parametrize("argument", [QUERY, "Shop.Cart"])
def test_every_kind_of_hook_is_shown(others, shown, argument):
    [port] = ports(f"Shop.Repo.all({argument})", others)
    assert shown in stub(port)


@pytest.mark.parametrize(
    "code",
    [
        "Shop.Repo.insert(args)",
        "Shop.Repo.put_org(1)",
        "Shop.Other.all(1)",
        "args.client.get(args)",
    ],
)
def test_a_call_that_the_hook_does_not_reach_shows_none(code):
    others = repo(f"{FILTER}\ndef put_org(id), do: send(:org, id)") + repo("", "Shop.Other")
    [port] = ports(code, others)
    assert port.hooks == ()


@pytest.mark.parametrize("argument", [QUERY, "Shop.Cart"])
def test_a_changed_hook_makes_another_port(argument):
    def ref(hook):
        return ports(f"Shop.Repo.all({argument})", repo(hook))[0].ref

    assert len({ref(""), ref(FILTER), ref(FILTER.replace("org_id", "team_id"))}) == 3
    assert ref(FILTER) == ref("\n\n" + FILTER.replace(", do:", ",\n    do:"))


def test_a_port_is_listed_under_the_function_that_it_stands_for():
    translated = program("def perform(_), do: Shop.Repo.get!(Shop.Cart, 1)", others=repo(FILTER))
    assert translated.workers[WORKER].ports == ("Shop.Repo.get!/2",)
    assert [port.raises for port in translated.ports.values()] == [True]


@pytest.mark.parametrize(
    "others", [repo("use Scrivener\ndef init(_, o), do: {:ok, o}"), repo("", "Shop.DB") + FACADE]
)
def test_ports_of_a_repo_with_no_hook_keep_their_released_names(others):
    found = ports(f"Shop.Repo.all({QUERY})\nShop.Repo.get(Shop.Cart, 1)", others)
    assert [str(port.ref) for port in found] == [
        "Shop.Repo.get/2",
        "Shop.Worker.all_carts_ddf2e6/0",
    ]
