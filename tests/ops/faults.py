"""Fault cases. Each must end with `db check` clean and the shots, edges and answers of an undisturbed run.

`test_faults.py` runs them briefly, and `benchmarks/faults.py` at length.
"""

import errno
import os
import signal
import subprocess
import threading
import time
from contextlib import ExitStack, contextmanager, suppress

import pytest

from ssgdb.api.errors import SsgdbError
from ssgdb.store.keeper import Postmaster
from tests.ops.processes import wait_for, working_in
from tests.ops.rig import FAULTY, ONLY, ended, signal_tree, write_video

WAITING_TO_RUN_ALONE = """
    SELECT 1 FROM pg_locks WHERE NOT granted AND locktype = 'advisory' AND mode = 'ExclusiveLock'
"""


def some_point(rig, purpose):
    """A number of finished steps, from none to nearly all of those that run video by video."""
    return rig.random(purpose).randrange(rig.steps * 3 // 4)


def ingest_killed(rig, kills):
    """A collection that gets finished before all kills are spent is verified, and a new one begun."""
    random = rig.random("kills")
    while kills:
        with rig.site() as site:
            finished = set()
            while True:
                process = site.start(*rig.ingest)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(random.uniform(0, rig.seconds) if kills else None)
                    break
                process.kill()
                kills -= 1
                site.wait_until_deserted()
                if (site.home / "postgres" / "data").exists():  # else leave the first start to the next run
                    site.check()
                    assert finished <= (finished := site.records())
            ended(process)
            assert finished <= site.records()
            rig.verify(site)


def interrupted(rig):
    """Returns how long Ctrl-C took."""
    with rig.site() as site:
        with site.gate(some_point(rig, "interrupt")) as reached:
            process = site.start(*rig.ingest)
            reached()
            began = time.monotonic()
            os.killpg(process.pid, signal.SIGINT)
            ended(process, 130)
            seconds = time.monotonic() - began
        finished = site.records()
        site.run(*rig.ingest)
        assert finished <= site.records()
        rig.verify(site)
    return seconds


def postgres_killed(rig):
    with rig.site() as site:
        with site.gate(some_point(rig, "postgres")) as reached:
            process = site.start(*rig.ingest)
            reached()
            Postmaster.read(site.home / "postgres").signal(signal.SIGKILL)
        assert "the next run resumes" in ended(process, 1)
        site.check()
        site.run(*rig.ingest)
        rig.verify(site)


@contextmanager
def small_disk(folder):
    folder.mkdir()
    if subprocess.run(
        ["mount", "-t", "tmpfs", "-o", "size=96m", "tmpfs", folder], capture_output=True
    ).returncode:
        pytest.skip("can't mount a small disk here")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", folder], check=True)


def disk_full(rig):
    with rig.site() as site, small_disk(site.home):
        ballast = site.home / "ballast"
        with site.gate(some_point(rig, "disk")) as reached:
            process = site.start(*rig.ingest)
            reached()
            with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
                ballast.write_bytes(bytes(96 << 20))
        assert os.strerror(errno.ENOSPC) in ended(process, 1)
        ballast.unlink()
        site.check()
        site.run(*rig.ingest)
        rig.verify(site)
        site.close()


def caches_damaged(rig, rounds):
    random = rig.random("caches")
    with rig.site(filled=True) as site, site.connect():
        for _ in range(rounds):
            assert site.answers() == rig.answers
            files = sorted(path for path in (site.home / "cache").rglob("*") if path.is_file())
            for path in random.sample(files, random.randint(1, len(files))):
                if random.random() < 0.5:
                    path.unlink()
                else:
                    os.truncate(path, int(random.random() * path.stat().st_size))
        rig.verify(site)


def caches_stale(rig):
    """Another machine has the same database and a home of its own."""
    with (
        rig.site(filled=True) as here,
        here.connect() as collection,
        rig.site(collection.database.url) as there,
    ):
        there.run("remove", rig.files[-1].stem, "--yes")
        assert here.answers() != rig.answers
        there.run("ingest", rig.files[-1], *ONLY)
        rig.verify(here)


@contextmanager
def searching(site):
    """Searches all the while. Once one has found something, none may fail."""
    outcomes, stop = [], threading.Event()

    def search(collection):
        while not stop.wait(0.05):
            try:
                outcomes.append(len(collection.search("harbour", method="speech")))
            except Exception as error:
                if any(outcomes) or not isinstance(error, SsgdbError):
                    outcomes.append(error)

    with site.connect() as collection:
        thread = threading.Thread(target=search, args=[collection])
        thread.start()
        try:
            yield
            wait_for(lambda: any(outcomes))
        finally:
            stop.set()
            thread.join()
    assert not (errors := [outcome for outcome in outcomes if isinstance(outcome, Exception)]), errors


def two_ingests_and_searches(rig):
    with rig.site() as site:
        processes = [site.start(*rig.ingest, "--jobs", 1) for _ in range(2)]
        with searching(site):
            for process in processes:
                ended(process)
        rig.verify(site)


def removal_during_build(rig):
    with rig.site() as site:
        extra = write_video(site.folder, len(rig.files))
        with searching(site):
            with site.gate(some_point(rig, "removal")) as reached:
                build = site.start(*rig.ingest, extra)
                reached()
                removal = site.start("remove", extra.stem, "--yes")
                wait_for(lambda: site.ask(WAITING_TO_RUN_ALONE))
            ended(removal)
            ended(build)
        rig.verify(site)


def queue_of(site):
    with site.connect() as collection:
        return collection.status().queue


def workers_killed_and_frozen(rig, external):
    """The frozen one is caught in the middle of a write, holding the lock that every writer needs."""
    url = external.database()
    with ExitStack() as stack:
        site, *machines = (stack.enter_context(rig.site(url)) for _ in range(4))
        site.run(*rig.ingest, "--queue")
        with site.gate(rig.random("workers").randrange(4)) as reached:
            frozen = machines[0].start("worker", "--jobs", 1, SSGDB_STALL_SECONDS=3)
            reached()
            killed = machines[1].start("worker", "--jobs", 1, SSGDB_STALL_SECONDS=3)
            wait_for(lambda: queue_of(site).running == 2)
            signal_tree(frozen, signal.SIGSTOP)
            killed.kill()
        survivor = machines[2].start("worker", "--jobs", 1, "--until-idle")
        wait_for(lambda: f":{frozen.pid} has gone silent" in survivor.said())
        signal_tree(frozen, signal.SIGCONT)
        wait_for(lambda: "silent for too long" in frozen.said())
        ended(survivor)
        wait_for(lambda: queue_of(site)[:2] == (0, 0))
        frozen.terminate()
        ended(frozen)
        assert queue_of(site).workers == []
        wait_for(lambda: not any(working_in(machine.folder) for machine in machines))
        rig.verify(site)


def plugins_fail(rig):
    causes = {"raises": "ValueError: no luck", "crashes": "crashed", "hangs": "hung"}
    ingest = [*rig.ingest, "--only", ",".join(causes)]
    with rig.site() as site:
        said = site.run(*ingest, code=1, FAULTS=causes, SSGDB_HANG_SECONDS=max(4, rig.seconds), **FAULTY)
        recorded = dict(site.ask("SELECT step, cause FROM ssgdb.failures"))
        assert len(recorded) == len(causes)
        for name, cause in causes.items():
            assert cause in recorded[f"graph:{name}"] and said.count(f"{name} failed on v1") == 1
        assert site.contents() == rig.contents
        site.run(*ingest, **FAULTY)
        assert site.ask("SELECT step FROM ssgdb.failures") == []
        with site.connect() as collection:
            for name in causes:
                collection.drop_graph(name)
        rig.verify(site)
        site.wait_until_deserted()
