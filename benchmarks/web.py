"""The page's speed in Chromium on the films, and 20 clients searching while a film is ingested."""

import argparse
import itertools
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import httpx
from playwright.sync_api import sync_playwright

from benchmarks import films
from benchmarks.pictures import data
from benchmarks.timing import SSGDB, command, show

CLIENTS = 20
LONGEST_INGEST = 600

# From the key going down to the frame that shows the results, and to the one with every picture in sight.
_STOPWATCH = """() => {
    const frame = () => new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve)));
    const found = document.getElementById("found");
    const inSight = (image) => image.getBoundingClientRect().top < found.getBoundingClientRect().bottom;
    window.times = new Promise((resolve) => {
        let pressed;
        addEventListener("keydown", (event) => (pressed = event.timeStamp), { once: true });
        new MutationObserver(async () => {
            if (!pressed || found.ariaBusy) return;
            await frame();
            const grid = performance.now() - pressed;
            const images = [...found.querySelectorAll("img")].filter(inSight);
            await Promise.all(images.map((image) => image.decode()));
            await frame();
            resolve([grid / 1000, (performance.now() - pressed) / 1000]);
        }).observe(found, { attributeFilter: ["aria-busy"] });
    });
}"""


@contextmanager
def served(home: Path) -> Iterator[str]:
    """The address that `ssgdb serve` prints."""
    serve = [SSGDB, "--home", str(home), "serve", "--port", "0"]
    with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip()
        finally:
            server.terminate()


def enter_to_results(address: str) -> None:
    texts = [topic.text for topic in films.topics()]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        tools = page.context.new_cdp_session(page)
        page.goto(address)
        page.wait_for_timeout(10_000)  # The server loads its models meanwhile.

        def timed(text: str, *, fresh: bool) -> list[float]:
            if fresh:
                page.goto(address.partition("#")[0])
                tools.send("Network.clearBrowserCache")
            page.get_by_role("textbox", name="Search", exact=True).fill(text)
            page.wait_for_timeout(1500)
            page.evaluate(_STOPWATCH)
            page.keyboard.press("Enter")
            return list(page.evaluate("window.times"))

        for what, fresh in (("on a new page", True), ("after other searches", False)):
            grid, pictures = zip(*(timed(text, fresh=fresh) for text in texts), strict=True)
            show(f"Enter to the grid, {what}: median", statistics.median(grid))
            show("  to every picture in sight: median", statistics.median(pictures))
            show(f"  to every picture in sight: worst of {len(texts)}", max(pictures))


def _client(address: str, number: int, ingest: subprocess.Popen[bytes]) -> Counter[str]:
    """Searches as the page does, by words and then by a result, about once a second."""
    origin, _, token = address.partition("/#token=")
    texts = [topic.text for topic in films.topics()]
    outcomes, deadline = Counter[str](), time.monotonic() + LONGEST_INGEST
    headers = {"authorization": f"Bearer {token}"}
    with httpx.Client(base_url=f"{origin}/api", headers=headers, timeout=120, trust_env=False) as client:
        for text in itertools.islice(itertools.cycle(texts), number, None):
            if ingest.poll() is not None or time.monotonic() > deadline:
                break
            try:
                hits = client.post("search", json={"text": text}).raise_for_status().json()["hits"]
                best = hits[0]["shot"]["name"]
                client.get("media/keyframe", params={"shot": best}).raise_for_status()
                client.post("search", json={"text": text, "relevant": [best]}).raise_for_status()
                outcomes["searches"] += 2
            except httpx.HTTPError as error:
                print(error)
                outcomes["errors"] += 1
            time.sleep(1)
    return outcomes


def searching_during_ingest() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home, clips = Path(scratch, "home"), Path(scratch, "clips")
        command(home, ["demo", str(clips)])
        film = [SSGDB, "--home", str(home), "ingest", str(data("films/tears_of_steel_opening.mp4"))]
        with served(home) as address, subprocess.Popen(film) as ingest, ThreadPoolExecutor(CLIENTS) as pool:
            outcomes = sum(
                pool.map(lambda number: _client(address, number, ingest), range(CLIENTS)), Counter[str]()
            )
        show(f"searches by {CLIENTS} clients during an ingest", str(outcomes["searches"]))
        show("  errors", str(outcomes["errors"]))
        show("  the ingest's exit code", str(ingest.returncode))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    films.add_home_option(parser)
    parser.add_argument("--only", choices=["page", "clients"], help="measure just this")
    given = parser.parse_args()
    if given.only != "clients":
        with films.indexed(given.home) as collection, served(collection.library.home) as address:
            enter_to_results(address)
    if given.only != "page":
        searching_during_ingest()


if __name__ == "__main__":
    main()
