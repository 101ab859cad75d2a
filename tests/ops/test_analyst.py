import psutil
import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

import ssgdb
from ssgdb.store.urls import login_url
from tests.conftest import run_command
from tests.ops.external import PASSWORD, free_port
from tests.ops.processes import wait_for
from tests.ops.rig import ended

FORBIDDEN = [
    "SELECT * FROM ssgdb.keyframes",
    "SELECT * FROM ssg_queue.procrastinate_jobs",
    "DELETE FROM ssg.shots",
    "UPDATE ssg.graphs SET name = 'x'",
    "CREATE TABLE ssg.mine ()",
    "CREATE TABLE public.mine ()",
    "CREATE TEMPORARY TABLE mine ()",
    "CREATE SCHEMA mine",
    "CREATE ROLE other",
    "SELECT pg_read_file('pg_hba.conf')",
]


def assert_reads_and_no_more(url, forbidden):
    with psycopg.connect(url, autocommit=True) as connection:
        for (view,) in connection.execute(
            "SELECT viewname FROM pg_views WHERE schemaname = 'ssg'"
        ).fetchall():
            connection.execute(f"SELECT * FROM ssg.{view}")
        assert connection.execute("SELECT * FROM ssg.neighbours(1)").fetchall()
        assert connection.execute("SELECT * FROM ssg.in_neighbours(1)").fetchall()
        assert connection.execute("SELECT * FROM ssg.propagate_auto('{1,2}', '{1,0.5}')").fetchall()
        for statement in forbidden:
            with pytest.raises(psycopg.errors.InsufficientPrivilege):
                connection.execute(statement)


def test_an_analyst_comes_in_by_password_on_the_port_of_the_embedded_server(rig):
    port = free_port()
    with rig.site(filled=True) as site:
        assert f"127.0.0.1:{port}" in site.run("db", "start", "--port", port)
        (url,) = [line for line in site.run("db", "analyst", "Ann O'Lyst").splitlines() if "://" in line]
        assert f"@127.0.0.1:{port}/" in url
        assert_reads_and_no_more(url, [*FORBIDDEN, "SELECT lo_create(0)"])
        with site.connect() as collection:
            collection.admin.add_analyst("Ann O'Lyst")
        with pytest.raises(psycopg.OperationalError, match="password authentication failed"):
            psycopg.connect(url)
        site.run("db", "stop")
        site.wait_until_deserted()


def test_an_owner_who_is_no_superuser_can_add_an_analyst_and_no_password_is_logged(rig, external, tmp_path):
    with ssgdb.connect(external.database(), home=tmp_path) as collection:
        url = run_command(collection, "db", "analyst", "reader").stdout.strip()
        collection.admin.restore(rig.backup)
        assert_reads_and_no_more(url, FORBIDDEN)
        assert "s3cr3t" not in run_command(collection, "db", "url").stdout
    log = external.log.read_text()
    assert "CREATE ROLE" in log and conninfo_to_dict(url)["password"] not in log and PASSWORD not in log


@pytest.mark.parametrize("name", ["ssgdb", "pg_monitor", "public", "", "x" * 64])
def test_a_role_that_is_not_ours_to_make_is_refused(cli, name):
    assert cli("db", "analyst", name).returncode == 2


def test_a_password_on_the_command_line_leaves_the_process_list_and_reaches_no_message(rig, external):
    url = external.database()
    with rig.site() as site:
        worker = site.start("worker", "--db", url, "--jobs", 1)
        wait_for(worker.said)
        assert "s3cr3t" not in " ".join(psutil.Process(worker.pid).cmdline())
        worker.terminate()
        said = ended(worker) + site.run("status", f"--db={url.replace('keeper', 'unknown')}", code=1)
    assert "s3cr3t" not in said


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:p%40ss@db.example:6543/films?sslmode=require&sslpassword=x",
        "postgresql://me@/films?host=/a%20b/%25&port=5432",
        "postgresql://[::1]:5433/a%2Fb",
        "host=one,two port=1,2 password='p w'",
    ],
)
def test_a_printed_url_is_the_same_but_for_its_passwords(url):
    expected = {name: value for name, value in conninfo_to_dict(url).items() if "password" not in name}
    assert conninfo_to_dict(login_url(url)) == expected
