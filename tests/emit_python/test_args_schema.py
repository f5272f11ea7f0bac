import pytest

from tests.emit_python.printing import Printed, assert_clean

WORKER = """
args_schema do
  field :id, :id, required: true
  field :mode, :enum, values: [:fast, :slow], default: :fast
  field :from, :utc_datetime
  field :rate, :float
  field :tags, {:array, :string}, default: []
  field :str, :boolean
  embeds_many :lines do
    field :due, :date, required: true
  end
end

def process(%Oban.Job{args: %__MODULE__{mode: mode} = args}) do
  {:ok, [args.id, mode == :fast, args.from, args.rate, args.tags, args.str, Enum.map(args.lines, & &1.due.day)]}
end
"""  # noqa: E501


@pytest.fixture(scope="module")
def printed(tmp_path_factory):
    return Printed(tmp_path_factory.mktemp("schema"), WORKER, use="Oban.Pro.Worker")


def test_absent_fields_take_their_defaults(printed):
    assert printed.run({"id": 1, "mode": ""})["result"] == [1, True, None, None, [], None, []]


def test_fields_are_cast(printed):
    args = {"id": "12", "mode": "slow", "from": "2030-01-02T03:04:05.678+01:00", "rate": 2}
    args |= {"tags": ["a"], "str": "1", "lines": [{"due": "2030-01-09"}]}
    result = printed.run(args)["result"]
    assert repr(result) == repr([12, False, "2030-01-02T02:04:05Z", 2.0, ["a"], True, [9]])


@pytest.mark.parametrize(
    "change",
    [{"id": None}, {"id": True}, {"id": "1x"}, {"mode": "warp"}, {"tags": "a"}, {"lines": [{}]}],
)
def test_args_that_do_not_fit_fail_the_job(printed, change):
    assert printed.run({"id": 1} | change)["outcome"] == "failed"


def test_the_class_is_typed(printed):
    use = "from .handlers.demo import Args\n\nCOUNT: int = Args({}).id\n"
    (printed.project / "jobs/use.py").write_text(use)
    assert_clean(printed.project)
    (printed.project / "jobs/use.py").write_text(use.replace(": int", ": list[str]"))
    with pytest.raises(AssertionError, match="Incompatible types"):
        assert_clean(printed.project)
