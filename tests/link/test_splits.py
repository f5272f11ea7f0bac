"""Ways into the database that a port's own source does not show, beside a transaction."""

import pytest

from tests.link.test_homes import convert, module, ports

OTHERS = module("Orders", 'def clear, do: Shop.Repo.query!("delete from orders")') + module(
    "Kept",
    "def rows, do: Shop.Repo.stream(Shop.Order)",
    "def pages, do: Stream.map([1], &Shop.Repo.get(Shop.Order, &1))",
    "def list, do: Shop.Repo.all(Shop.Order)",
    "def work, do: fn -> Shop.Repo.delete_all(Shop.Order) end",
    "def formatter, do: &to_string/1",
    "def steps, do: Ecto.Multi.new()",
    "def held(work), do: Shop.Repo.checkout(work)",
    "def saga(work), do: Sage.transaction(Sage.run(work), Shop.Repo)",
    "def audit(order), do: PaperTrail.insert(order)",
)


def stays(body):
    config = "config :paper_trail, repo: Shop.Repo\nconfig :stripe, pool: Shop.Pool"
    program = convert(body, others=OTHERS, config=config, port=["Shop.Kept"])
    return "Shop.Orders.clear/0" in ports(program)


def around(code, given="nil"):
    return f"given = {given}\nRepo.transaction(fn -> {{{code}, Shop.Orders.clear()}} end)"


@pytest.mark.parametrize(
    "body",
    [
        around("PaperTrail.insert(%Order{})"),
        around("Shop.Kept.audit(%Order{})"),
        around("Carbonite.insert_transaction(Repo, %{})"),
        around("Oban.retry_job(1)"),
        around("Oban.Notifier.notify(:paid, %{})"),
        around("Enum.to_list(given)", "Shop.Kept.rows()"),
        around("Stream.run(given)", "Stream.map(Shop.Kept.pages(), & &1.id)"),
        around("given.()", "Shop.Kept.work()"),
        "Shop.Kept.held(fn -> Shop.Orders.clear() end)",
        "Shop.Kept.saga(fn -> Shop.Orders.clear() end)",
        "Sage.run(fn -> Shop.Orders.clear() end) |> Sage.transaction(Repo)",
        "Shop.Kept.steps() |> Ecto.Multi.run(:a, fn _, _ -> Shop.Orders.clear() end)"
        " |> Repo.transaction()",
    ],
)
def test_all_that_takes_part_stays_in_elixir(body):
    assert stays(body)


@pytest.mark.parametrize(
    "body",
    [
        around("Stripe.refund(1)"),
        around("Enum.count(given)", "Shop.Kept.list()"),
        around("given.(1)", "Shop.Kept.formatter()"),
        "{Shop.Kept.rows(), Shop.Orders.clear()}",
        "Retry.twice(fn -> Shop.Orders.clear() end)",
    ],
)
def test_a_port_that_takes_no_part_holds_nothing_back(body):
    assert not stays(body)
