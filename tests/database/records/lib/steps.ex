defmodule Shop.Steps do
  @moduledoc "Does the writes that its args list, and gives what each one returned or raised."
  use Oban.Worker

  import Ecto.Changeset
  alias Shop.{Address, Author, Comment, Post, Profile, Repo, Tag}

  def perform(%{args: %{"steps" => steps}}), do: {:ok, Enum.map(steps, &attempt/1)}

  defp attempt(step) do
    run(step)
  rescue
    error -> {:raised, error.__struct__}
  end

  defp run(["transaction", steps, ending]) do
    Repo.transaction(fn ->
      results = Enum.map(steps, &attempt/1)
      if ending == "rollback", do: Repo.rollback(results), else: results
    end)
  end

  defp run(["insert", kind, params, how]), do: kind |> blank() |> changeset(params) |> insert(how)

  defp run(["update", kind, id, params, how]) do
    kind |> fetch(id) |> changeset(params) |> update(how)
  end

  defp run(["lock", id, version, params]) do
    %{fetch("post", id) | version: version}
    |> changeset(params)
    |> optimistic_lock(:version)
    |> Repo.update(stale_error_field: :version)
  end

  defp run(["delete", kind, id]) do
    kind |> fetch(id) |> change() |> foreign_key_constraint(:id, name: "likes_", match: :prefix) |> Repo.delete()
  end

  defp run(["insert_all", rows, how]) do
    entries = Enum.map(rows, &cast(%Post{}, &1, [:id, :title, :views, :state, :author_id]).changes)

    case how do
      "nothing" -> Repo.insert_all(Post, entries, on_conflict: :nothing, returning: [:id, :views])
      "replace" -> Repo.insert_all(Post, entries, on_conflict: {:replace, [:title, :state]}, conflict_target: :id)
      "replace_all" -> Repo.insert_all(Post, entries, on_conflict: :replace_all, conflict_target: :id)
      "inc" -> Repo.insert_all(Post, entries, on_conflict: [inc: [views: 2]], conflict_target: :id, returning: true)
      _ -> Repo.insert_all(Post, entries)
    end
  end

  defp run(["preload", ids]) do
    ids
    |> Enum.map(&Repo.get(Author, &1))
    |> Repo.preload([:profile, :live, :ranked, :tags, :critics])
  end

  defp insert(changeset, "struct"), do: changeset |> apply_changes() |> Repo.insert()
  defp insert(changeset, "returning"), do: Repo.insert(changeset, returning: true)
  defp insert(changeset, "nothing"), do: Repo.insert(changeset, on_conflict: :nothing)

  defp insert(changeset, "replace_all") do
    Repo.insert(changeset, on_conflict: :replace_all, conflict_target: :id)
  end

  defp insert(changeset, "except") do
    Repo.insert(changeset, on_conflict: {:replace_all_except, [:inserted_at]}, conflict_target: [:id], returning: true)
  end

  defp insert(changeset, "raise"), do: Repo.insert!(changeset)
  defp insert(changeset, _), do: Repo.insert(changeset)

  defp update(changeset, "force"), do: Repo.update(changeset, force: true)
  defp update(changeset, "returning"), do: Repo.update(changeset, returning: true)
  defp update(changeset, "either"), do: Repo.insert_or_update(changeset)
  defp update(changeset, "raise"), do: Repo.update!(changeset)
  defp update(changeset, _), do: Repo.update(changeset)

  defp blank("author"), do: %Author{}
  defp blank("post"), do: %Post{}
  defp blank("comment"), do: %Comment{}

  defp fetch("author", id), do: Repo.preload(Repo.get(Author, id) || %Author{id: id}, [:profile, posts: [:comments, :tags, :author]])
  defp fetch("post", id), do: Repo.preload(Repo.get(Post, id) || %Post{id: id}, [:comments, :tags, :author])
  defp fetch("comment", id), do: Repo.get(Comment, id) || %Comment{id: id}

  defp changeset(%Author{} = author, params) do
    author
    |> author(params)
    |> cast_embed(:home, with: &address/2)
    |> cast_embed(:offices, with: &address/2)
    |> cast_assoc(:profile, with: &profile/2)
    |> cast_assoc(:posts, with: &post/2)
  end

  defp changeset(%Post{} = post, params), do: post(post, params)
  defp changeset(%Comment{} = comment, params), do: comment(comment, params)

  defp author(author, params) do
    author
    |> cast(params, [:id, :name, :email, :age, :rank, :role, :labels, :secret])
    |> unique_constraint(:email)
    |> check_constraint(:age, name: :adult)
  end

  defp post(post, params) do
    post
    |> cast(params, [:id, :title, :views, :state, :author_id, :updated_at])
    |> cast_assoc(:author, with: &author/2)
    |> cast_assoc(:comments, with: &comment/2)
    |> cast_assoc(:tags, with: &tag/2)
    |> assoc_constraint(:author)
  end

  defp comment(comment, params) do
    comment
    |> cast(params, [:id, :body, :origin, :size, :post_id])
    |> check_constraint(:body, name: :polite)
  end

  defp address(%Address{} = address, params), do: cast(address, params, [:city, :floor, :kind])
  defp profile(%Profile{} = profile, params), do: cast(profile, params, [:bio, :price, :data])
  defp tag(%Tag{} = tag, params), do: tag |> cast(params, [:name, :uses]) |> unique_constraint(:name)
end
