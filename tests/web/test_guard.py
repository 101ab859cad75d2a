import os
import signal
import socket
import subprocess
import sys

import httpx
import pytest

from ssgdb import SsgdbError
from ssgdb.web import server as listening
from ssgdb.web.app import LARGEST_UPLOAD
from tests.conftest import environment_of
from tests.web.conftest import TOKEN, client_of


def test_every_route_but_health_needs_the_token(web, api):
    routes = [
        (verb, path) for path, verbs in api.get("openapi.json").json()["paths"].items() for verb in verbs
    ]
    assert len(routes) > 25
    with client_of(web, authorization="Bearer another-token") as stranger:
        answered = {
            path: answer.json()
            for verb, path in [*routes, ("get", "/api/openapi.json")]
            if (answer := stranger.request(verb, web.origin + path)).status_code != 401
        }
    assert answered == {"/api/health": {"ok": True}}


def test_the_media_key_opens_pictures_and_nothing_else(web, api):
    key = api.get("session").json()["key"]
    with client_of(web, authorization="") as stranger:
        assert stranger.get("media/keyframe", params={"shot": "harbour:1", "key": key}).is_success
        assert stranger.get("media/keyframe", params={"shot": "harbour:1", "key": "é"}).status_code == 401
        assert stranger.get("groups", params={"key": key}).status_code == 401
        assert stranger.get("groups", headers={"authorization": f"Bearer {key}"}).status_code == 401


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:1234"}, 200),
        ({"host": "[::1]:1234", "origin": "http://[::1]:1234"}, 200),
        ({"host": "rebound.invalid"}, 403),
        ({"host": "127.0.0.1.rebound.invalid"}, 403),
        ({"host": "["}, 403),
        ({"origin": "http://127.0.0.1:1"}, 403),
        ({"origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked_even_with_the_token(api, headers, status):
    assert api.get("videos", headers=headers).status_code == status


def test_the_page_is_confined_to_its_own_server(web, api):
    answer = api.get(web.origin)
    policy = answer.headers["content-security-policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy and "http" not in policy
    assert "set-cookie" not in answer.headers
    assert api.get(f"{web.origin}/docs").status_code == 404


def test_only_indexed_videos_are_served(web, api, archive):
    path = archive.videos("harbour")[0].path
    assert api.get("media/file", params={"video": "harbour"}).content == path.read_bytes()
    for name in (str(path), "harbour.srt", "../harbour"):
        assert api.get("media/file", params={"video": name}).status_code == 400
    assert api.get(f"{web.origin}/%2e%2e/guard.py").status_code == 404


def test_an_upload_past_the_limit_is_refused_whether_or_not_it_states_its_size(api):
    assert api.post("uploads", content=bytes(LARGEST_UPLOAD + 1)).status_code == 413
    assert api.post("uploads", content=(bytes(2**20) for _ in range(33))).status_code == 413


def test_a_taken_port_is_left_alone_if_default_and_an_error_if_asked_for(archive, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as other:
        port = other.getsockname()[1]
        monkeypatch.setattr(listening, "DEFAULT_PORT", port)
        with listening._listen("127.0.0.1", None) as ours:
            assert ours.getsockname()[1] != port
        with pytest.raises(SsgdbError, match="--port"):
            listening.Server(archive, TOKEN, port=port)


def test_a_guessable_token_is_refused(cli, monkeypatch):
    monkeypatch.setenv("SSGDB_TOKEN", "1234")
    done = cli("serve", "--port", "0")
    assert done.returncode == 2 and "SSGDB_TOKEN" in done.stderr


def test_serve_prints_a_working_address_on_loopback_and_stops_quietly(archive):
    command = [sys.executable, "-m", "ssgdb", "serve", "red & blue", "--port", "0"]
    environment = {**os.environ, **environment_of(archive), "SSGDB_TOKEN": ""}
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            address = httpx.URL(server.stdout.readline().strip())
            token = address.fragment.removeprefix("token=")
            headers = {"authorization": f"Bearer {token}"}
            answer = httpx.get(address.join("/api/videos"), headers=headers, timeout=60, trust_env=False)
        finally:
            server.send_signal(signal.SIGINT)
        logged = "".join(server.communicate())
    assert (address.host, address.params["q"], len(answer.json())) == ("127.0.0.1", "red & blue", 4)
    assert len(token) >= 32 and token not in logged and "Traceback" not in logged
    assert server.returncode == 0
