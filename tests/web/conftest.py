"""One served collection of generated clips, and a browser for it."""

import shutil
import threading
from contextlib import contextmanager

import httpx
import pytest

from ssgdb.web.server import Server
from tests.conftest import InlinePool
from tests.media.clips import write_clip
from tests.sketches import write_srt

TOKEN = "a-token-for-the-tests"
AWKWARD = "<img_src=x>'50%#&?é"
"""A video's name that would break markup or an address, were it not kept as text."""


@contextmanager
def serving(collection):
    server = Server(collection, TOKEN, port=0)
    thread = threading.Thread(target=server.serve_until_stopped)
    thread.start()
    try:
        yield server
    finally:
        server.should_exit = True
        thread.join()
        server.warming.join()


def client_of(server, **headers):
    headers = {"authorization": f"Bearer {TOKEN}", **headers}
    return httpx.Client(base_url=f"{server.origin}/api", headers=headers, timeout=60, trust_env=False)


@pytest.fixture(scope="session")
def archive(new_collection, tmp_path_factory):
    """harbour:1, harbour:4 and tape:1 look alike, but only the first is spoken of."""
    folder = tmp_path_factory.mktemp("archive")
    write_clip(folder / "harbour.mp4", [1, 2, 3, 1, 4, 5], seconds=2)
    write_srt(folder / "harbour.srt", [(0.2, 1.8, "The ferry leaves"), (10.2, 11.8, "Gulls follow")])
    write_clip(folder / "tape.avi", [1, 6, 7], seconds=2, codec="mpeg4", codec_options={"b": "800k"})
    write_clip(folder / f"{AWKWARD}.mp4", [8, 9])
    write_srt(folder / f"{AWKWARD}.srt", [(0.1, 0.9, "peculiar &lt;img src=x&gt; words")])
    gone = write_clip(folder / "gone.mp4", [10, 11])
    with new_collection() as collection, pytest.MonkeyPatch.context() as patch:
        patch.setattr("ssgdb.collection.Pool", InlinePool)
        collection.ingest(folder, only=["keyframe", "timeline", "method:speech", "lowlevel"]).raise_failures()
        patch.undo()
        gone.unlink()
        yield collection


@pytest.fixture(scope="session")
def _server(archive):
    with serving(archive) as server:
        yield server


@pytest.fixture
def web(_server, archive):
    """The archive's server, with no groups or tasks."""
    archive.sql("DELETE FROM ssgdb.groups; DELETE FROM ssgdb.tasks", write=True)
    return _server


@pytest.fixture
def api(web):
    with client_of(web) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    """Per module, because Playwright keeps an event loop running in this thread while it is open."""
    if not (chromium := shutil.which("chromium")):
        pytest.skip("Chromium is not installed")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def page(browser):
    """A blank page. A script's error, or anything that the page's own policy blocks, fails the test."""
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 720}, reduced_motion="reduce") as context:
        opened = context.new_page()
        opened.on("pageerror", lambda error: faults.append(error.stack))
        opened.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        yield opened
    assert not faults
