defmodule Shop.Repo do
  use Ecto.Repo, otp_app: :shop, adapter: Ecto.Adapters.Postgres
end

defmodule Shop.Queries do
  import Ecto.Query
  import Ecto.Changeset
  alias Shop.{Order, Repo, User}

  defp users, do: from(u in User, as: :user)
  defp with_orders(query), do: join(query, :left, [user: u], o in assoc(u, :orders), as: :order)

  def found, do: Repo.get(User, 1)
  def missing, do: Repo.get_by(User, email: "nobody")
  def every, do: Repo.all(Order)
  def ids, do: Repo.all(from u in User, select: u.id)
  def some_fields, do: Repo.all(from u in User, select: [:email])
  def counted, do: Repo.aggregate(User, :count)
  def any, do: Repo.exists?(Order)
  def latest, do: Repo.one(from o in Order, select: max(o.placed_at))
  def latest_of_none, do: Repo.one(from o in Order, where: false, select: max(o.due))
  def pairs, do: Repo.all(from u in User, left_join: o in assoc(u, :orders), select: {u, o})
  def named, do: users() |> with_orders() |> select([order: o], %{state: o.state}) |> Repo.all()
  def by_place, do: users() |> with_orders() |> select([_, o], o.total) |> Repo.all()
  def as_maps, do: Repo.all(from u in User, select: map(u, [:id, :admin]))
  def merged, do: Repo.all(from u in User, select: %{id: u.id}, select_merge: %{n: u.email})
  def inner, do: Repo.all(from s in subquery(from u in User, select: %{n: u.id}), select: s.n)
  def without_schema, do: Repo.all(from u in "users", select: u.id)
  def outer, do: Repo.all(from o in Order, right_join: u in assoc(o, :user), select: o)
  def preloaded, do: Repo.get!(User, 1) |> Repo.preload(:orders) |> Map.get(:orders)
  def not_preloaded, do: Repo.get!(User, 1).orders
  def touched, do: Repo.update_all(User, set: [admin: true])
  def returned, do: Repo.update_all(from(u in User, select: u.id), set: [admin: true])
  def added, do: Repo.insert_all(User, [%{id: 9, email: "c"}])
  def inserted, do: %User{id: 7} |> cast(%{email: "d"}, [:email]) |> Repo.insert()
  def refused, do: %User{} |> change() |> validate_required([:email]) |> Repo.insert()
  def uncast_number, do: (%Order{} |> change(total: 5) |> Repo.insert!()).total
  def committed, do: Repo.transaction(fn -> Repo.aggregate(Order, :count) end)
  def rolled_back, do: Repo.transaction(fn -> Repo.rollback(:no) end)

  def multi do
    Ecto.Multi.new() |> Ecto.Multi.run(:step, fn _, _ -> {:error, :no} end) |> Repo.transaction()
  end
end
