import os
import pwd
import shutil
import signal
import socket
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import psycopg
import pytest

from ssgdb.api.errors import SsgdbError
from ssgdb.store import keeper
from ssgdb.store.embedded import Embedded
from tests.ops.external import free_port
from tests.ops.processes import wait_for, working_in

CLIENT = """
import sys, pathlib
from ssgdb.store.embedded import Embedded
print(Embedded(pathlib.Path(sys.argv[1])).attach(), flush=True)
sys.stdin.read()
"""
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")


def ask(url, query):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(query)
        return cursor.fetchone()[0] if cursor.description else None


def client(home):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    return subprocess.Popen([sys.executable, "-c", CLIENT, home], text=True, start_new_session=True, **pipes)


def postmaster(server):
    return keeper.Postmaster.read(server.folder)


@pytest.fixture
def server(tmp_path):
    server = Embedded(tmp_path / "home")
    yield server
    server.stop()


def test_an_awkward_home_works_and_no_permission_changes_outside_it(tmp_path):
    parent = tmp_path / "it's, é" / ("long " * 30)
    parent.mkdir(parents=True)
    before = [path.stat().st_mode for path in (parent, *parent.parents)]
    server = Embedded(parent / "home")
    url = server.attach()
    assert ask(url, "SELECT upper('é')") == "É"
    assert ask(url, "SHOW listen_addresses") == ""
    assert stat.S_IMODE(server.folder.stat().st_mode) == 0o700
    assert [path.stat().st_mode for path in (parent, *parent.parents)] == before
    assert server.stop()
    assert not os.path.lexists(psycopg.conninfo.conninfo_to_dict(url)["host"])


def test_first_starts_share_a_server_that_survives_ctrl_c_and_goes_after_the_last_is_killed(server):
    clients = [client(server.home) for _ in range(3)]
    (url,) = {process.stdout.readline().strip() for process in clients}
    started = ask(url, "SELECT pg_postmaster_start_time()")
    for process in clients[:2]:
        os.killpg(process.pid, signal.SIGINT)
        process.wait()
    assert not server.stop()
    assert ask(url, "SELECT pg_postmaster_start_time()") == started
    clients[2].kill()
    wait_for(lambda: not working_in(server.home))
    assert "database system is shut down" in (server.folder / keeper.LOG).read_text()


def test_attach_brings_back_a_killed_server_with_its_data(server):
    url = server.attach()
    ask(url, "CREATE TABLE kept AS SELECT 7 AS n")
    postmaster(server).signal(signal.SIGKILL)
    wait_for(lambda: not postmaster(server))
    assert server.attach() == url
    assert ask(url, "SELECT n FROM kept") == 7


def test_a_server_whose_keeper_was_killed_is_adopted_and_stopped(server):
    server.attach()
    pid = postmaster(server).pid
    (process,) = [p for p in working_in(server.home) if keeper.__file__ in p.cmdline()]
    process.kill()
    wait_for(lambda: not keeper.held(server.folder / keeper.KEEPER))
    server.attach()
    assert postmaster(server).pid == pid
    server.detach()
    wait_for(lambda: not working_in(server.home))


def test_a_home_deleted_under_a_staying_server_can_be_made_again(server):
    ask(server.stay(), "CREATE TABLE old ()")
    old = working_in(server.home)
    shutil.rmtree(server.home)
    url = server.attach()
    wait_for(lambda: not set(old) & set(working_in(server.home)))
    assert ask(url, "SELECT to_regclass('old')") is None
    assert not server.stays


def test_a_failed_start_shows_the_log(server):
    server.attach()
    server.stop()
    (server.folder / keeper.DATA / "postgresql.auto.conf").write_text("nonsense = 1\n")
    with pytest.raises(SsgdbError, match='unrecognized configuration parameter "nonsense"'):
        server.attach()


def test_a_file_is_refused_as_a_home(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SsgdbError, match="can't be used as the home"):
        Embedded(tmp_path / "file").attach()


def test_a_port_is_opened_on_loopback_and_needs_a_password(server):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SsgdbError, match="already in use"):
        server.stay(taken.getsockname()[1])
    assert not server.stays
    port = free_port()
    url = server.stay(port)
    assert (server.port, ask(url, "SHOW listen_addresses")) == (port, "127.0.0.1")
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(host="127.0.0.1", port=port, user=keeper.OWNER, dbname=keeper.DATABASE)
    assert server.stop()
    wait_for(lambda: not working_in(server.home))
    server.attach()
    assert server.port is None


@as_root
def test_root_needs_no_user_namespace_and_can_move_between_machines_that_differ(
    server, tmp_path, monkeypatch
):
    ask(server.attach(), "CREATE TABLE kept AS SELECT 7 AS n")
    server.stop()
    (tmp_path / "unshare").symlink_to(shutil.which("false"))
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(tmp_path), prepend=":")
        assert ask(server.attach(), "SELECT n FROM kept") == 7
        assert (server.folder / keeper.DATA).stat().st_uid == pwd.getpwnam("nobody").pw_uid
        server.stop()
    assert ask(server.attach(), "SELECT n FROM kept") == 7


@as_root
@pytest.mark.parametrize("name", ["home", "long" * 30])
def test_another_user_cannot_reach_the_socket_of_an_open_home(name):
    with tempfile.TemporaryDirectory() as folder:
        server = Embedded(Path(folder) / name)
        url = server.attach()
        for path in (Path(folder), server.home):
            path.chmod(0o755)
        host = psycopg.conninfo.conninfo_to_dict(url)["host"]
        reaches = ["test", "-S", f"{host}/.s.PGSQL.{keeper.DEFAULT_PORT}"]
        assert subprocess.call(reaches) == 0
        assert subprocess.call(reaches, user="nobody", extra_groups=[]) == 1
        server.stop()
