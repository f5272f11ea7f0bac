"""The application has moved a worker to another queue, and the project was not converted again."""

from tests.scenarios.harness import until
from tests.scenarios.stages import on


@on("redis", "spec", "live")
def test_a_stale_worker_says_so_and_hands_that_types_jobs_back_to_oban(stage):
    with stage.bank() as bank:
        moved, kept = bank.type("charge"), bank.type("once")
        bank.route(ojs=[moved, kept], queues={moved: "elsewhere", kept: bank.queue})
        worker = bank.start()
        ids = [bank.put(name, {"key": name}) for name in ("charge", "once")]
        fetch = {"queues": [f"oban2ojs-returns.{bank.name}.{bank.queue}"], "worker_id": "bridge"}
        (returned,) = until(lambda: bank.request("POST", "/v1/workers/fetch", fetch)["jobs"], 10)
        assert (returned["args"][0]["id"], returned["args"][0]["type"]) == (ids[0], moved)
        assert [bank.reaches(job_id)["state"] for job_id in ids] == ["completed"] * 2
        assert (bank.attempts("charge"), bank.attempts("once")) == ([], [1])
        assert any(moved in line and "elsewhere" in line for line in worker.output.splitlines())


@on("redis", "spec", "live")
def test_workers_tell_the_bridge_what_they_serve(stage):
    def served():
        entry = bank.crons().get(f"oban2ojs-served.{bank.name}")
        return entry["job_template"]["args"][0] if entry else {"queues": []}

    with stage.bank() as bank:
        bank.route(ojs=[bank.type("charge")])
        bank.start()
        until(lambda: served()["queues"] == [bank.queue])
        assert served()["types"][bank.type("slow")] == bank.single
        bank.start("--queue", bank.single)
        until(lambda: sorted(served()["queues"]) == [bank.queue, bank.single])
