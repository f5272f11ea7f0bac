"""The application in till/, whose workers query PostgreSQL themselves."""

from contextlib import ExitStack, contextmanager

from tests.database.server import connect, database
from tests.scenarios.double import Double
from tests.scenarios.harness import HERE, Stack, until
from tests.scenarios.proxy import Proxy

TILL = HERE / "till"
# Oban's table has its own columns and checks, as far as the outbox meets them.
TABLES = """
CREATE TABLE sales (id bigserial PRIMARY KEY, key text);
CREATE FUNCTION ring_up() RETURNS int LANGUAGE sql
    AS $$ INSERT INTO sales (key) VALUES ('hidden') RETURNING 1 $$;
CREATE TYPE oban_job_state AS ENUM ('available', 'scheduled', 'executing', 'completed');
CREATE TABLE oban_jobs (
    id bigserial PRIMARY KEY,
    state oban_job_state NOT NULL DEFAULT 'available',
    queue text NOT NULL DEFAULT 'default',
    worker text NOT NULL,
    args jsonb NOT NULL DEFAULT '{}',
    attempt int NOT NULL DEFAULT 0 CHECK (attempt BETWEEN 0 AND max_attempts),
    max_attempts int NOT NULL DEFAULT 20,
    inserted_at timestamp NOT NULL DEFAULT timezone('UTC', now()),
    scheduled_at timestamp NOT NULL DEFAULT timezone('UTC', now()),
    attempted_at timestamp
);
"""


class Till(Stack):
    """Its workers reach the server through `proxy`, and the test goes direct."""

    def __init__(self, program, double, database_url):
        super().__init__(program, double.url, double)
        self.database_url, self.workers = database_url, []
        self._held = ExitStack()
        self.proxy = self._held.enter_context(Proxy(double.url, double))

    def close(self):
        self._held.close()

    def start(self, database_url=None):
        env = {"DATABASE_URL": self.database_url if database_url is None else database_url}
        self.workers.append(self._held.enter_context(self.serving(url=self.proxy.url, env=env)))
        return self.workers[-1]

    @property
    def output(self):
        return "".join(worker.output for worker in self.workers)

    def put(self, worker, **args):
        """A job with a single attempt."""
        retry = {"max_attempts": 1, "initial_interval": "PT1S"}
        return self.push(f"till.{worker}", [args], queue="default", retry=retry)

    def shadow(self, worker, **args):
        meta = {"oban2ojs": {"copy": {"route": "shadow", "queue": "default"}}}
        body = {"type": f"till.{worker}", "args": [args], "meta": meta}
        job, _ = self.double.push(body | {"options": {"queue": "default"}})
        return self.reaches(job["id"])["result"]["oban2ojs"]["shadow"]

    def column(self, sql):
        with connect(self.database_url) as connection:
            return [value for (value,) in connection.execute(sql)]

    def sales(self):
        return self.column("select key from sales order by key")

    def outbox(self):
        return self.column("select id from oban_jobs")

    def receipts(self):
        """The keys of those that the server has."""
        jobs = list(self.double.jobs.values())
        return sorted(job["args"][0]["key"] for job in jobs if job["type"] == "till.receipt")

    @contextmanager
    def holding_turns(self):
        with connect(self.database_url) as connection:
            connection.execute("select pg_advisory_lock(1)")
            yield

    def await_waiting(self, count):
        """Until that many jobs wait for their turn."""
        waiting = """select pid from pg_stat_activity
            where datname = current_database() and wait_event = 'advisory'"""
        until(lambda: len(self.column(waiting)) == count)


@contextmanager
def till_on(stage, postgres):
    program = stage.applications.program(stage.language, TILL)
    with database(postgres, TABLES) as url, Double(stage.server) as double:
        till = Till(program, double, url)
        try:
            yield till
        except BaseException as error:
            error.add_note(till.output[-6000:])
            raise
        finally:
            till.close()
        assert not double.violations
