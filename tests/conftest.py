import io
import os
import subprocess
import sys
import uuid
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import psycopg
import pytest

import ssgdb
from ssgdb import api
from ssgdb.api.registry import installed
from ssgdb.cli import app
from ssgdb.indexing.tasks import perform
from ssgdb.store.database import Database
from ssgdb.store.embedded import Embedded
from ssgdb.store.library import Library


@pytest.fixture(scope="session")
def data():
    """The folder of third-party test data."""
    if not os.environ.get("SSGDB_TEST_DATA"):
        pytest.skip("set SSGDB_TEST_DATA to the folder of test data")
    return Path(os.environ["SSGDB_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """One embedded server for all of a process's tests: its URL, and a migrated database to copy."""
    embedded = Embedded(tmp_path_factory.mktemp("server"))
    url = embedded.attach()
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("ALTER SYSTEM SET fsync = off")  # Hundreds of databases are slow to flush.
        connection.execute("SELECT pg_reload_conf()")
        connection.execute("CREATE DATABASE blank")
    database = Database(_with_database(url, "blank"))
    database.prepare()
    database.close()
    yield url
    embedded.stop()


def _with_database(url, name):
    return url.replace("/postgres?", f"/{name}?")


@pytest.fixture(scope="session")
def new_collection(server, tmp_path_factory):
    """Opens empty collections, each in a database of its own. For fixtures that outlive one test."""

    def connect():
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(server, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE blank STRATEGY file_copy")
        return ssgdb.connect(_with_database(server, name), home=tmp_path_factory.mktemp("home"))

    return connect


@pytest.fixture
def collection(new_collection, server):
    with new_collection() as opened:
        yield opened
    with psycopg.connect(server, autocommit=True) as connection:
        name = psycopg.conninfo.conninfo_to_dict(opened.database.url)["dbname"]
        connection.execute(f"DROP DATABASE {name} WITH (FORCE)")


def environment_of(collection):
    """The environment in which a new `ssgdb` process opens this collection."""
    return {"SSGDB_DATABASE_URL": collection.database.url, "SSGDB_HOME": str(collection.library.home)}


def run_command(collection, *arguments, stdin=""):
    """`ssgdb ARGUMENTS` in this process, which is much quicker than a new one."""
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", newline="", write_through=True) for _ in range(2))
    with (
        mock.patch.dict(os.environ, environment_of(collection)),
        mock.patch.multiple(sys, stdin=io.StringIO(stdin), stdout=out, stderr=err),
    ):
        code = app.run([str(argument) for argument in arguments])
    return subprocess.CompletedProcess(arguments, code, *(s.buffer.getvalue().decode() for s in (out, err)))


@pytest.fixture
def cli(collection):
    """Runs `ssgdb` on the `collection` fixture; gives returncode, stdout and stderr."""
    return partial(run_command, collection)


class InlinePool:
    """Does tasks in the test's own process, which spares the start of a new one for each build."""

    jobs = 1

    def __init__(self, library, *_):
        self.library, self.running = library, {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def start(self, task):
        self.running[task] = None

    def wait(self):
        return [(task, perform(self.library, task)) for task, _ in [self.running.popitem()]]


@pytest.fixture
def inline(monkeypatch):
    monkeypatch.setattr("ssgdb.collection.Pool", InlinePool)


def with_plugin(collection, *steps):
    """Gives a collection the installed plugins and one more with these steps. Only `inline` builds see it."""
    registry = installed.__wrapped__()
    registry.add("under_test", SimpleNamespace(ssgdb_steps=api.hookimpl(lambda: steps)))
    collection.library = Library(collection.database, registry, collection.library.home)
    return collection
