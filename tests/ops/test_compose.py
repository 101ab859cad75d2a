"""No Docker engine is used: compose reads the file, and its commands are run natively."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from ssgdb.store.urls import login_url
from tests.ops.external import PASSWORD, VARIABLE, free_port
from tests.ops.processes import wait_for
from tests.ops.rig import ONLY, ended

COMPOSE = shutil.which(
    "docker-compose", path=os.pathsep.join([os.environ.get(VARIABLE, ""), *os.get_exec_path()])
)
FILE = Path(__file__).parents[2] / "docker-compose.yml"
pytestmark = pytest.mark.skipif(not COMPOSE, reason="needs docker-compose")


def config(**variables):
    command = [COMPOSE, "--file", FILE, "--env-file", os.devnull, "config", "--format", "json"]
    return subprocess.run(
        command, env={"HOME": str(Path.home()), **variables}, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def services():
    return json.loads(config(SSGDB_DB_PASSWORD=PASSWORD, SSGDB_VIDEOS="/films").stdout)["services"]


def test_there_is_no_default_password():
    refused = config(SSGDB_VIDEOS="/films")
    assert refused.returncode and "SSGDB_DB_PASSWORD" in refused.stderr


def test_ports_are_on_loopback_videos_are_read_only_and_workers_can_scale(services):
    assert {port["host_ip"] for each in services.values() for port in each.get("ports", ())} == {"127.0.0.1"}
    assert all(
        volume.get("read_only") for volume in services["worker"]["volumes"] if volume["type"] == "bind"
    )
    assert not {"ports", "container_name"} & services["worker"].keys()
    assert all(PASSWORD not in " ".join(each["command"]) for each in services.values())


def test_the_services_commands_index_a_folder_on_an_external_server(services, rig, external):
    url, port = external.database(), str(free_port())
    here = {"/videos": str(rig.videos), "0.0.0.0": "127.0.0.1", "8000": port}
    with rig.site(url) as site:

        def start(name, *more):
            variables = services[name]["environment"] | {"SSGDB_DATABASE_URL": login_url(url)}
            command = [here.get(word, word) for word in services[name]["command"]]
            return site.start(*command, *more, **variables, SSGDB_SETTLE_SECONDS=0.2)

        watch, worker, web = start("watch", *ONLY), start("worker", "--jobs", 1), start("web")
        wait_for(lambda: "collection: done" in worker.said(), 180)
        rig.verify(site)
        _, _, *check = services["web"]["healthcheck"]["test"]
        healthy = [sys.executable, *(word.replace("8000", port) for word in check)]
        wait_for(lambda: subprocess.run(healthy, capture_output=True).returncode == 0)
        worker.terminate()
        assert all(PASSWORD not in said for said in (ended(worker), watch.said(), web.said()))
