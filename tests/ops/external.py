"""A throw-away Postgres that ssgdb does not manage: on loopback, by password, owned by no superuser."""

import os
import secrets
import shutil
import signal
import socket
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

import psycopg

from tests.ops.processes import wait_for

VARIABLE = "SSGDB_TEST_POSTGRES_BIN"
PASSWORD = "s3cr3t/p@ss"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class External:
    def __init__(self, port, log):
        self.port, self.log = port, log

    def url(self, user, database):
        return f"postgresql://{user}:{quote(PASSWORD, safe='')}@127.0.0.1:{self.port}/{database}"

    def administer(self, *statements, database="postgres"):
        with psycopg.connect(self.url("admin", database), autocommit=True) as connection:
            for statement in statements:
                connection.execute(statement)

    def answers(self):
        with suppress(psycopg.OperationalError):
            self.administer()
            return True
        return False

    def database(self):
        """The URL of a new, empty database, prepared as the operators' guide says."""
        name = f"test_{secrets.token_hex(4)}"
        self.administer(f"CREATE DATABASE {name} OWNER keeper")
        self.administer("CREATE EXTENSION vector", database=name)
        return self.url("keeper", name)


@contextmanager
def external_server(programs):
    user = {"user": "nobody", "extra_groups": []} if os.geteuid() == 0 else {}
    with tempfile.TemporaryDirectory() as name, Path(name, "log").open("w") as log:
        folder, server = Path(name), External(free_port(), Path(log.name))
        (folder / "password").write_text(PASSWORD)
        if user:
            for path in (folder, folder / "password"):
                shutil.chown(path, "nobody")
        run = {"cwd": folder, "stdout": log, "stderr": log, **user}
        options = ["-U", "admin", "--pwfile=password", "--auth=scram-sha-256", "-E", "UTF8", "--no-sync"]
        subprocess.run([Path(programs, "initdb"), *options, "--locale=C", "data"], check=True, **run)
        settings = ["-h", "127.0.0.1", "-p", str(server.port), "-k", "", "--log_statement=ddl"]
        process = subprocess.Popen([Path(programs, "postgres"), "-D", "data", *settings], **run)
        try:
            wait_for(server.answers)
            verifier = verifier_of(server)
            server.administer(f"CREATE ROLE keeper LOGIN CREATEROLE PASSWORD '{verifier}'")
            yield server
        finally:
            process.send_signal(signal.SIGQUIT)
            process.wait()


def verifier_of(server):
    """The password as the server stores it, so that the log can be searched for the password itself."""
    with psycopg.connect(server.url("admin", "postgres")) as connection:
        return connection.pgconn.encrypt_password(PASSWORD.encode(), b"keeper").decode()
