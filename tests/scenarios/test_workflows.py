"""Oban Pro's workflows and batches."""

import random
import time

import pytest

from tests.scenarios.harness import job, keyword, new_key, only_on, until

# These also run on the double that imitates the PostgreSQL server.
QUIRKS_MATTER = True
# Each step with its dependencies.
LEADER = "oban2ojs.leader"
GRAPHS = {
    "chain": {"a": "", "b": "a", "c": "b"},
    "group": {"a": "", "b": "", "c": ""},
    "fan-in": {"a": "", "b": "", "c": "", "d": "abc"},
    "fan-out": {"a": "", "b": "a", "c": "a"},
    "diamond": {"a": "", "b": "a", "c": "a", "d": "bc"},
    "two-lines": {"a": "", "b": "", "c": "a", "d": "b", "e": "c", "f": "d"},
}


def step(key, name, deps="", script="ok", args=(), worker="Step", step_options=(), **options):
    options.setdefault("max_attempts", 1)
    made = job({"key": key, "name": name, "script": [script], **dict(args)}, worker, **options)
    return made | {"name": name, "step_options": keyword(deps=list(deps), **dict(step_options))}


def start(stack, graph, scripts):
    key = new_key()
    steps = [step(key, name, deps, scripts.get(name, "ok")) for name, deps in graph.items()]
    stack.drive(workflow=steps)
    return key


def expected_runs(graph, scripts):
    def runs(name):
        return all(runs(dep) and dep not in scripts for dep in graph[name])

    return sorted(filter(runs, graph))


def check(stack, started):
    """Every step that should run does, once, and only after its dependencies have ended."""
    for key, graph, scripts in started:
        stack.runs(key, len(expected_runs(graph, scripts)), "end")
    settle(stack)
    for key, graph, scripts in started:
        order = [(run["event"], run["args"]["name"]) for run in stack.worker.events(key, None)]
        ran = sorted(name for event, name in order if event == "start")
        assert ran == expected_runs(graph, scripts), (graph, scripts)
        for name in ran:
            assert all(order.index(("end", d)) < order.index(("start", name)) for d in graph[name])


def settle(stack):
    """Gives a step that should not run the time to, and sees that every workflow has ended."""
    if not stack.double:
        time.sleep(2)
        return
    waiting = ("available", "active")
    jobs = stack.double.jobs.values()
    until(lambda: all(j["state"] not in waiting or j["type"] == LEADER for j in list(jobs)))
    until(lambda: all(w["state"] != "running" for w in list(stack.double.workflows.values())))


@pytest.mark.parametrize("script", ["ok", "error", "cancel", "cancel_job"])
def test_steps_run_in_order_and_a_failure_stops_only_its_dependants(stack, script):
    scripts = {} if script == "ok" else {"b": script}
    check(stack, [(start(stack, graph, scripts), graph, scripts) for graph in GRAPHS.values()])


def test_random_graphs(stack):
    chance, started = random.Random(6), []
    for _ in range(8):
        names = "abcdefgh"[: chance.randint(2, 8)]
        steps = [(n, [d for d in names[:i] if chance.random() < 0.35]) for i, n in enumerate(names)]
        graph = dict(chance.sample(steps, len(steps)))
        scripts = {n: chance.choice(["error", "discard"]) for n in names if chance.random() < 0.15}
        started.append((start(stack, graph, scripts), graph, scripts))
    check(stack, started)


@only_on("redis-double", "sdk-spec-double")
def test_each_graph_is_sent_in_the_simplest_shape(stack):
    shapes = {}
    for name in ("chain", "group", "fan-in", "diamond"):
        key = start(stack, GRAPHS[name], {})
        check(stack, [(key, GRAPHS[name], {})])
        sent = [w for w in stack.double.workflows.values() if key in str(w)]
        shapes[name] = [(w["type"], *w.get("callbacks", ())) for w in sent]
    assert shapes == {
        "chain": [("chain",)],
        "group": [("group",)],
        "fan-in": [("batch", "on_success")],
        "diamond": [("batch", "on_complete"), ("batch", "on_complete"), ("group",)],
    }


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([("a", "b"), ("b", "a"), ("c", "")], "the workflow has a cycle: a -> b -> a"),
        ([("a", ""), ("b", "x")], "step b depends on x, which is not a step"),
        ([("a", ""), ("a", "")], "two steps named a"),
    ],
)
def test_an_unsound_graph_is_refused_whole(stack, steps, message):
    key = new_key()
    ended = stack.attempt(workflow=[step(key, name, deps) for name, deps in steps])
    assert message in ended["errors"][0]["message"]
    assert not stack.worker.events(key)


def test_a_step_can_ignore_a_failed_dependency(stack):
    key = new_key()
    stack.drive(
        workflow=[
            step(key, "a", script="error"),
            step(key, "b", "a", step_options={"ignore_discarded": True}),
            step(key, "c", "a", step_options={"ignore_cancelled": True}),
        ]
    )
    stack.runs(key, 2)
    settle(stack)
    assert [run["args"]["name"] for run in stack.worker.events(key)] == ["a", "b"]


def test_steps_keep_their_options_retries_and_schedule(stack):
    key, began = new_key(), time.monotonic()
    options = {"queue": ":two_at_once", "tags": ["t"], "meta": {"m": 1}, "max_attempts": 2}
    stack.drive(
        workflow=[
            step(key, "a", schedule_in=1),
            step(key, "b", script="error", **options),
            step(key, "c", "ab", **options),
        ]
    )
    stack.runs(key, 2, "end")
    until(lambda: any(run["args"]["name"] == "a" for run in stack.worker.events(key)))
    assert time.monotonic() - began >= 1
    runs = [run for run in stack.runs(key, 4) if run["args"]["name"] != "a"]
    assert [(run["meta"]["name"], run["attempt"]) for run in runs] == [("b", 1), ("b", 2), ("c", 1)]
    kept = {(run["queue"], *run["tags"], run["meta"]["m"], run["max_attempts"]) for run in runs}
    assert kept == {("two_at_once", "t", 1, 2)}


def test_a_snoozing_step_holds_back_its_dependants_and_can_be_cancelled(stack):
    key = new_key()
    stack.drive(workflow=[step(key, "a", script="snooze"), step(key, "b", "a")])
    job_id = stack.runs(key, 2, "end")[0]["id"]
    stack.drive(cancel=job_id)
    assert stack.reaches(job_id)["state"] == "discarded"
    settle(stack)
    assert {run["args"]["name"] for run in stack.worker.events(key)} == {"a"}


def test_a_later_step_reads_what_an_earlier_one_recorded(stack):
    key = new_key()
    stack.drive(
        workflow=[
            step(key, "a", worker="Recorder"),
            step(key, "b", "a", worker="Recorder", args={"read": "c"}),
            step(key, "c", "b", worker="Recorder", args={"read": "a"}),
        ]
    )
    assert [run["event"] for run in stack.runs(key, 2, None)] == [
        "nil",
        "%{total: {:sum, 100000.0}}",
    ]


def test_a_value_too_large_to_record_ends_the_workflow(stack):
    key = new_key()
    large = step(key, "a", worker="Recorder", args={"size": 2_000_000}, max_attempts=3)
    stack.drive(workflow=[large, step(key, "b", "a")])
    assert "500 kB" in stack.reaches(stack.runs(key, 1)[0]["id"])["errors"][0]["message"]
    settle(stack)
    assert len(stack.worker.events(key)) == 1


@pytest.mark.parametrize("size", [0, 250_000], ids=["small", "over-the-size-limit"])
@pytest.mark.parametrize(
    ("last", "callbacks"), [("ok", ["completed", "exhausted"]), ("error", ["exhausted"])]
)
def test_a_batch_calls_back_once_every_job_has_ended(stack, last, callbacks, size):
    key = new_key()
    jobs = [job({"script": [script], "sleep": 50}, "Member") for script in ["ok"] * 9 + [last]]
    stack.drive(batch=jobs, options=keyword(batch_id=key), padding=size)
    stack.runs(key, 20 + len(callbacks), None)
    settle(stack)
    assert sorted(run["event"] for run in stack.worker.events(key, None)[20:]) == callbacks
