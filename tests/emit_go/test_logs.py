"""What a generated Go handler logs."""

import pytest

from tests.emit_go.building import FLAGS
from tests.support.projects import convert, need, run, write_app

SOURCE = """
defmodule Login do
  use Ecto.Schema
  @derive {Jason.Encoder, only: [:user, :token]}
  schema "logins" do
    field :user, :string
    field :token, :string, redact: true
  end
end

defmodule Report do
  use Oban.Worker
  require Logger

  def perform(job) do
    login = %Login{user: "ada", token: "hunter2"}
    Logger.error("refused", reason: inspect({:expired, login}), attempt: inspect(job.attempt))
    with {:error, reason} <- check(login), do: Logger.error("failed", reason: inspect(reason))
  end

  defp check(login), do: if(login.id, do: :ok, else: {:error, [login]})
end
"""
AS_JSON = """package handlers

import (
	"log/slog"
	"os"
)

func init() { slog.SetDefault(slog.New(slog.NewJSONHandler(os.Stderr, nil))) }
"""


@pytest.mark.toolchain
def test_a_log_in_json_hides_what_inspect_hid(tmp_path):
    need("go")
    app = write_app(tmp_path / "app", {"lib/report.ex": SOURCE})
    project = convert(app, "go", tmp_path / "go")
    (project / "internal/handlers/logging.go").write_text(AS_JSON)
    logged = run("go", "run", *FLAGS, "./cmd/jobs", "run", "report", "{}", cwd=project).stderr
    assert '"attempt":1' in logged and logged.count("ada") == 2 and "hunter2" not in logged
