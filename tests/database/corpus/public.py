"""A public application's workers, with tables and rows for them and their own Elixir to compare."""

import hashlib
import uuid
from contextlib import contextmanager
from dataclasses import dataclass, field

from oban2ojs.pipeline import analyse
from tests.database.harness import Application, Case, Suite
from tests.database.runners import DRIVERS, with_ecto
from tests.database.server import connect, database
from tests.support.projects import corpus_app, run, tree, write_app

_REQUIRED = """
select attname::text, atttypid::regtype::text, atthasdef from pg_attribute
where attrelid = %s::regclass and attnum > 0 and attnotnull
"""


class Sql(str):
    """An expression, where any other value of a row is a literal."""


def ago(interval):
    return Sql(f"now() - interval '{interval}'")


def uuid_of(name):
    return str(uuid.UUID(bytes=hashlib.sha256(name.encode()).digest()[:16], version=4))


@dataclass(frozen=True)
class Public:
    name: str
    repo: str
    # Only workers that someone has read belong here, because the test runs them.
    cases: list[Case]
    rows: dict[str, list[dict]]  # a column that is left out and needs a value is given one
    migrations: tuple[str, ...] = ()  # with none, the tables are derived from the schemas
    migration_options: str = "[]"
    also_compiled: tuple[str, ...] = ()  # functions that only migrations or run-time names reach
    left_out: tuple[str, ...] = ()  # modules that are named and not needed
    ddl: str = ""
    libraries: str = "ERL_LIBS"
    files: dict[str, str] = field(default_factory=dict)  # for the Elixir side

    @contextmanager
    def suite(self, server, folder):
        """Has the cases of the workers that run alone."""
        root, env = corpus_app(self.name), with_ecto(self.libraries)
        analysis = analyse(root)
        alone = {
            name for name, one in analysis.survey.program.workers.items() if one.runs == "alone"
        }
        cases = [case for case in self.cases if case.module in alone]
        files = self._reached(root, folder, env)
        with database(server) as url:
            with connect(url) as connection:
                if self.migrations:
                    folders = (root / each for each in self.migrations)
                    script = (DRIVERS / "migrate.exs", self.repo, self.migration_options, *folders)
                    run("elixir", *script, cwd=folder, env=env | {"DATABASE_URL": url})
                else:
                    connection.execute(
                        run("elixir", DRIVERS / "derive.exs", cwd=folder, env=env).stdout
                    )
                seed = _seed(connection, self.rows)
            template = url.rpartition("/")[2]
            app = Application(files, self.ddl, seed, "", self.repo, self.libraries, template)
            yield Suite(None, app, cases, analysis), alone

    def _reached(self, root, folder, env):
        stand_ins = DRIVERS / "stand_ins.ex"
        write_app(folder, {"lib/stand_ins.ex": stand_ins.read_bytes(), **self.files})
        # All the listed workers, so that every table with rows has its schema.
        roots = {f"{case.module}.perform" for case in self.cases} | {*self.also_compiled}
        script = (DRIVERS / "slice.exs", root, folder / "lib", *roots)
        script += tuple(f"-{name}" for name in self.left_out)
        run("elixir", "-r", stand_ins, *script, env=env)
        copied = {name: data.decode() for name, data in tree(folder).items()}
        return {"config/config.exs": "import Config"} | copied


def _seed(connection, tables):
    # Foreign keys are not checked, so a row needs only the parents that a worker looks at.
    statements = ["set session_replication_role = replica"]
    for table, rows in tables.items():
        required = connection.execute(_REQUIRED, [table]).fetchall()
        for number, row in enumerate(rows, 1):
            filled = {
                name: _filler(kind, f"{table} {name}", number)
                for name, kind, has_default in required
                if not has_default or kind == "uuid"
            } | row
            columns = ", ".join(f'"{name}"' for name in filled)
            values = ", ".join(map(_literal, filled.values()))
            statements.append(f'insert into "{table}" ({columns}) values ({values})')
    return ";\n".join([*statements, "reset session_replication_role"])


def _filler(kind, column, number):
    if kind == "uuid":
        return uuid_of(f"{column} {number}")
    if kind.startswith(("timestamp", "date")):
        return "2024-01-01"
    if kind.endswith("[]") or kind == "jsonb":
        return "{}"
    return {"inet": "192.0.2.1", "boolean": False, "bytea": f"{number:012}"}.get(kind, number)


def _literal(value):
    if value is None or isinstance(value, Sql):
        return value or "null"
    return f"$${value}$$"
