import hashlib
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import numpy as np
import pytest

from ssgdb import api
from ssgdb.api import models
from ssgdb.api.models import files

WEIGHTS = b"some weights"
MODEL = models.Model("maker/tiny", "0123456789" * 4, {"weights.bin": hashlib.sha256(WEIGHTS).hexdigest()})
CONVERTING = f"""
import time
from ssgdb.api.models import Model, converted
def convert(source, target):
    print("converting")
    time.sleep(0.5)
    (target / "made").write_bytes((source / "weights.bin").read_bytes())
print((converted({MODEL!r}, "copy", convert) / "made").read_text())
"""


def copy(source, target):
    (target / "made").write_bytes((source / "weights.bin").read_bytes())


@pytest.fixture(autouse=True)
def caches(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
    monkeypatch.delenv("SSGDB_MODELS", raising=False)


@pytest.fixture
def weights(tmp_path, monkeypatch):
    """The model's one file, in a folder that the user names."""
    monkeypatch.setenv("SSGDB_MODELS", str(tmp_path))
    path = tmp_path / MODEL.repository / "weights.bin"
    path.parent.mkdir(parents=True)
    path.write_bytes(WEIGHTS)
    return path


@pytest.fixture
def hub(monkeypatch):
    """A stand-in for the hub, which serves the model's file or, while it is `down`, hangs up."""
    state = SimpleNamespace(paths=[], down=False)

    class Handler(BaseHTTPRequestHandler):
        def do_HEAD(self):
            state.paths.append(self.path)
            if not state.down:
                self.send_response(200)
                for header in {"ETag": '"a"', "X-Repo-Commit": MODEL.commit, "Content-Length": "12"}.items():
                    self.send_header(*header)
                self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(WEIGHTS)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        yield state
        server.shutdown()


def start():
    pipe = subprocess.PIPE
    return subprocess.Popen([sys.executable, "-c", CONVERTING], stdout=pipe, stderr=pipe, text=True)


def test_two_processes_download_the_pinned_commit_and_convert_it_once_and_a_third_needs_no_network(hub):
    outputs = [process.communicate()[0] for process in [start(), start()]]
    assert sorted(outputs) == ["converting\nsome weights\n", "some weights\n"]
    assert f"/maker/tiny/resolve/{MODEL.commit}/weights.bin" in hub.paths
    hub.paths.clear()
    assert start().communicate()[0] == "some weights\n"
    assert hub.paths == []


def test_without_a_network_it_asks_once_and_says_how_to_get_the_model(hub):
    hub.down = True
    error = start().communicate()[1].splitlines()[-1]
    assert "ModelError: model maker/tiny: can't be downloaded" in error
    assert "SSGDB_MODELS" in error
    assert sum("weights.bin" in path for path in hub.paths) == 1


def test_a_converted_model_outlives_its_files(weights):
    folder = models.converted(MODEL, "copy", copy)
    weights.unlink()
    assert models.converted(MODEL, "copy", copy) == folder
    assert (folder / "made").read_bytes() == WEIGHTS
    with pytest.raises(api.ModelError, match=r"weights\.bin is missing; fetch it with `hf download"):
        models.converted(MODEL, "another", copy)


def test_other_weights_than_the_pinned_ones_are_refused(weights):
    weights.write_bytes(b"fine-tuned")
    with pytest.raises(api.ModelError, match="damaged or of another version"):
        models.converted(MODEL, "copy", copy)


def test_a_failed_conversion_is_remembered_for_a_while_and_leaves_nothing_behind(weights, monkeypatch):
    def fail(source, target):
        (target / "half").touch()
        raise OSError("No space left on device")

    for convert in (fail, copy):
        with pytest.raises(api.ModelError, match="No space left"):
            models.converted(MODEL, "copy", convert)
    later = files.time.monotonic() + files.RETRY_AFTER_S
    monkeypatch.setattr(files, "time", SimpleNamespace(monotonic=lambda: later))
    assert [path.name for path in models.converted(MODEL, "copy", copy).iterdir()] == ["made"]


def test_int8_that_loses_the_answer_is_refused(tmp_path):
    second = (np.array([[0, 1]], np.float32), np.zeros(1, np.float32))
    probe = {"x": np.array([[1e6, 1]])}
    with pytest.raises(api.ModelError, match="precision=fp32"):
        models.write_encoder(tmp_path, lambda network: network.linear("x", second), probe, "int8")


def test_unsigned_weights_give_the_same_result_and_a_damaged_encoder_is_named(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    weight, x = random.normal(size=(2, 96, 96)).astype(np.float32)
    models.write_encoder(tmp_path, lambda network: network.linear("x", (weight, weight[0])), {"x": x}, "int8")
    result = models.Encoder(tmp_path)(x=x)
    assert np.abs(result - (x @ weight.T + weight[0])).max() < 1
    monkeypatch.setattr("ssgdb.api.models.encoder._saturates", lambda folder: True)
    assert np.array_equal(models.Encoder(tmp_path)(x=x), result)
    (tmp_path / "encoder.weights").write_bytes(b"")
    with pytest.raises(api.ModelError, match="is damaged; delete it"):
        models.Encoder(tmp_path)
