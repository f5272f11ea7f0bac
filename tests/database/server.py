"""A PostgreSQL server for the tests, and databases on it that last for one block."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import psycopg
import pytest


def connect(url):
    return psycopg.connect(url, autocommit=True, prepare_threshold=None)


def _programs():
    if initdb := shutil.which("initdb"):
        return Path(initdb).resolve().parent
    # Debian puts only the clients on PATH.
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb") if shutil.which("psql") else ()
    if found := sorted(debian):
        return found[-1].parent
    pytest.skip("PostgreSQL is not installed, and OBAN_DATABASE_URL is not set")


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Cluster:
    """A server of the test's own, on loopback, which it may stop and start."""

    def __init__(self, folder):
        self._programs, self._folder, self._port = _programs(), Path(folder), _free_port()
        self.url = f"postgres://postgres@127.0.0.1:{self._port}/postgres"
        # PostgreSQL refuses to run as root.
        self._user = "nobody" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "-U", "postgres", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "-N")

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -k '' -F -c timezone=UTC"
        self._run("pg_ctl", "start", "-l", "log", "-o", options)

    def stop(self):
        if (self._folder / "data/postmaster.pid").exists():
            self._run("pg_ctl", "stop", "-m", "fast")

    @contextmanager
    def frozen(self):
        """Connections stay open and get no answer, as when the network drops every packet."""
        with connect(self.url) as admin:
            others = "select pid from pg_stat_activity where pid <> pg_backend_pid()"
            processes = [pid for (pid,) in admin.execute(others)]
        processes.append(int((self._folder / "data/postmaster.pid").read_text().split()[0]))

        def send(number):
            for pid in processes:
                with suppress(ProcessLookupError):
                    os.kill(pid, number)

        try:
            send(signal.SIGSTOP)
            yield
        finally:
            send(signal.SIGCONT)

    def add_user(self, name, password):
        """Only this user is asked for a password."""
        with connect(self.url) as admin:
            admin.execute(f"create user {name} superuser password '{password}'")
        rules = self._folder / "data/pg_hba.conf"
        rules.write_text(f"host all {name} 127.0.0.1/32 scram-sha-256\n{rules.read_text()}")
        self._run("pg_ctl", "reload")

    def _run(self, program, *arguments):
        command = [self._programs / program, *arguments, "-D", "data"]
        done = subprocess.run(
            command, cwd=self._folder, user=self._user, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr


@contextmanager
def own_cluster():
    # Not under pytest's folder, which only its owner can enter.
    with tempfile.TemporaryDirectory(prefix="oban2ojs-postgres") as folder:
        cluster = Cluster(folder)
        cluster.start()
        try:
            yield cluster
        finally:
            cluster.stop()


@contextmanager
def postgres_server():
    if url := os.environ.get("OBAN_DATABASE_URL"):
        yield url
    else:
        with own_cluster() as cluster:
            yield cluster.url


@contextmanager
def database(server, sql="", template="template0"):
    """The address of a new database in which `sql` has run."""
    name = f"oban2ojs_{uuid.uuid4().hex[:12]}"
    url = urlsplit(server)._replace(scheme="postgres")
    with connect(url.geturl()) as admin:
        # Recorded answers depend on the order of text and on the time zone.
        admin.execute(
            f"create database {name} template {template} encoding 'UTF8' locale 'C.UTF-8'"
        )
        admin.execute(f"alter database {name} set timezone = 'UTC'")
        admin.execute(f"alter database {name} set synchronous_commit = off")
    try:
        made = url._replace(path=f"/{name}").geturl()
        with connect(made) as connection:
            connection.execute(sql)
        yield made
    finally:
        with connect(url.geturl()) as admin:
            admin.execute(f"drop database {name} with (force)")
