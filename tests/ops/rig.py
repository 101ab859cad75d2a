"""Real ssgdb commands on tiny clips, and the means to stop them at a chosen point and inspect the result."""

import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

import ssgdb
from ssgdb.search.examples import Example
from ssgdb.store.embedded import Embedded
from tests.media.clips import write_clip
from tests.ops.processes import wait_for, working_in

GRAPHS = ["avgkf", "3kf", "speech", "timeline", "projection"]
ONLY = ["--only", ",".join(f"graph:{name}" for name in GRAPHS) + ",method:speech"]
FAULTY = {"PYTHONPATH": os.pathsep.join([str(Path(__file__).with_name("faulty")), *sys.path])}

SHOTS = "SELECT name, start_s, end_s, transition, blank FROM ssg.shots ORDER BY name"
EDGES = """SELECT graph, a.name, b.name, weight FROM ssg.edges
           JOIN ssg.shots a ON a.id = src JOIN ssg.shots b ON b.id = dst
           WHERE graph = ANY(%s) ORDER BY 1, 2, 3"""
GATE = """
    CREATE FUNCTION public.gate() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
        IF (SELECT count(*) FROM ssgdb.work) >= {after} THEN PERFORM pg_advisory_xact_lock_shared(1); END IF;
        RETURN NEW;
    END $$;
    CREATE TRIGGER gate BEFORE INSERT ON ssgdb.work FOR EACH ROW EXECUTE FUNCTION public.gate();
    SELECT pg_advisory_lock(1)
"""


def write_video(folder, number):
    """Each has one shot more than the one before, and shares some scenes with the others."""
    scenes = [1, 10 + number, 1, 2, *range(20, 20 + number)]
    cues = [(0, 0.6, "boats in the harbour"), (1.2, 1.8, f"harbour boats in storm {number}")]
    return write_clip(folder / f"v{number}.mp4", scenes, 0.6, cues=cues)


class Site:
    """A folder with a home in it, from which commands are run; with a URL, on that database."""

    def __init__(self, folder, url=None):
        self.folder, self.home, self.url = folder.resolve(), folder.resolve() / "home", url
        self.started = []
        folder.mkdir(parents=True, exist_ok=True)

    def start(self, *arguments, **variables):
        given = {"SSGDB_HOME": self.home, "SSGDB_DATABASE_URL": self.url or "", **variables}
        log = self.folder / f"{len(self.started)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [sys.executable, "-m", "ssgdb", *map(str, arguments)],
                cwd=self.folder,
                env=os.environ | {name: str(value) for name, value in given.items()},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        process.said = log.read_text
        self.started.append(process)
        return process

    def run(self, *arguments, code=0, **variables):
        return ended(self.start(*arguments, **variables), code)

    def connect(self):
        return ssgdb.connect(self.url, home=self.home)

    def ask(self, query, *values):
        with self.connect() as collection:
            return [tuple(row) for row in collection.sql(query, values or None).rows]

    def contents(self):
        return self.ask(SHOTS), self.ask(EDGES, GRAPHS)

    def records(self):
        """Which output of which step each video has."""
        return set(self.ask("SELECT video_id, step, serial FROM ssgdb.work"))

    def answers(self):
        """Searches that go through the caches of words, features and graphs."""
        with self.connect() as collection:
            by_words = collection.search("storm", method="speech")
            by_look = collection.search(examples=Example(shot="v0:1"), method="lowlevel")
        return [{hit.shot: round(hit.score, 4) for hit in results} for results in (by_words, by_look)]

    def check(self):
        with self.connect() as collection:
            assert not (breaches := collection.admin.check()), breaches

    @contextmanager
    def gate(self, after):
        """Once that many steps are on record, the next stops with its output written and not committed.

        Yields a function that waits for that, and gives the application name of the writer.
        """
        with self.connect() as collection:
            holder = collection.database.connect()
            holder.autocommit = True
            holder.execute(GATE.format(after=after))
            blocked = "SELECT application_name FROM pg_stat_activity WHERE %s = ANY(pg_blocking_pids(pid))"
            try:
                yield lambda: wait_for(lambda: holder.execute(blocked, [holder.info.backend_pid]).fetchone())[
                    0
                ]
            finally:
                holder.close()

    def wait_until_deserted(self):
        """Fails if any process that was started from here, the server included, stays behind."""
        wait_for(lambda: not working_in(self.folder), 30)

    def close(self):
        for process in self.started:
            process.kill()
            process.wait()
        Embedded(self.home).stop()


def ended(process, code=0):
    """What the process said, once it has ended with that code and no traceback."""
    process.wait(300)
    said = process.said()
    assert process.returncode == code and "Traceback" not in said, f"exit code {process.returncode}: {said}"
    return said


def signal_tree(process, number):
    parent = psutil.Process(process.pid)
    for each in (parent, *parent.children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            each.send_signal(number)


class Rig:
    """Some videos, and the outcome of an undisturbed ingest of them, which every other must equal."""

    def __init__(self, folder, videos=3, seed=0):
        self.folder, self.videos, self.seed = folder, folder / "videos", seed
        self.files = [write_video(self.videos, number) for number in range(videos)]
        self.ingest = ["ingest", self.videos, *ONLY]
        self.backup = folder / "undisturbed.backup"
        with self.site() as site:
            began = time.monotonic()
            site.run(*self.ingest)
            self.seconds = time.monotonic() - began
            self.contents, self.answers, self.steps = site.contents(), site.answers(), len(site.records())
            with site.connect() as collection:
                collection.admin.backup(self.backup)
        assert {edge[0] for edge in self.contents[1]} == set(GRAPHS) and all(self.answers)

    def random(self, purpose):
        return random.Random(f"{self.seed} {purpose}")

    @contextmanager
    def site(self, url=None, *, filled=False):
        site = Site(Path(tempfile.mkdtemp(dir=self.folder)), url)
        try:
            if filled:
                with site.connect() as collection:
                    collection.admin.restore(self.backup)
            yield site
        finally:
            site.close()

    def verify(self, site):
        site.check()
        for found, expected in zip(site.contents(), self.contents, strict=True):
            assert found == expected, sorted(set(found) ^ set(expected))
        assert (answers := site.answers()) == self.answers, answers
        assert not (failures := site.ask("SELECT step, cause FROM ssgdb.failures")), failures
