import os
import signal

from ssgdb.indexing.queue import enqueue
from ssgdb.store import queue
from ssgdb.store.keeper import Postmaster
from ssgdb.store.queue import TRIES, Job
from tests.ops.faults import queue_of
from tests.ops.processes import wait_for
from tests.ops.rig import FAULTY, GRAPHS, ended, write_video

WORKER = ("worker", "--jobs", 1, "--until-idle")


def test_a_worker_builds_what_an_ingest_would_and_queueing_twice_adds_nothing(rig, site, collection, cli):
    for _ in range(2):
        assert cli(*rig.ingest, "--queue").returncode == 0
        assert collection.status().queue.waiting == 3
    assert collection.shots() == []
    assert collection.admin.work(2, until_idle=True) == 0
    rig.verify(site)
    assert collection.status().queue == (0, 0, [], {})
    assert (
        collection.ingest(rig.videos, only=[f"graph:{name}" for name in GRAPHS], queue=True).jobs_queued == 0
    )


def test_ctrl_c_hands_a_job_back_with_no_try_counted(rig, site, collection, cli):
    collection.ingest(rig.files[0], only="none", queue=True)
    with site.gate(after=0) as reached:
        worker = site.start(*WORKER)
        reached()
        assert f":{worker.pid}" in cli("status").stdout
        assert collection.status().queue.workers[0].doing == ["v0"]
        os.killpg(worker.pid, signal.SIGINT)
        ended(worker, 130)
    assert collection.status().queue == (1, 0, [], {})
    assert site.ask("SELECT attempts FROM ssg_queue.procrastinate_jobs") == [(0,)]


def test_a_worker_outlives_its_server(rig):
    with rig.site() as site, site.connect() as collection:
        collection.ingest(rig.files[0], only="none", queue=True)
        with site.gate(after=0) as reached:
            worker = site.start(*WORKER)
            reached()
            Postmaster.read(site.home / "postgres").signal(signal.SIGKILL)
        assert "v0: done" in ended(worker)
        assert len(collection.shots()) == 4


def test_a_job_that_kills_its_workers_is_given_up_and_the_rest_is_done(rig, site, cli):
    site.run("ingest", rig.videos, "--only", "kills", "--queue", **FAULTY)
    variables = {"FAULTS": "kills", "SSGDB_STALL_SECONDS": 1, **FAULTY}
    for _ in range(TRIES):
        site.run(*WORKER, code=-signal.SIGKILL, **variables)
    site.run(*WORKER, code=1, **variables)
    assert site.ask("SELECT step FROM ssgdb.failures") == [("graph:kills",)]
    assert f"given up after {TRIES} tries" in cli("status").stdout
    assert site.ask("SELECT count(*) FROM ssg.edges") == [(2,)]


def test_a_bad_file_is_given_up_and_its_cause_shown(collection, cli, tmp_path):
    (tmp_path / "bad.mp4").write_text("no video")
    collection.ingest(tmp_path, only="none", queue=True)
    said = []
    assert collection.admin.work(1, until_idle=True, say=said.append) == 1
    assert collection.sql("SELECT tries FROM ssgdb.failures").rows == [(TRIES,)]
    assert sum("bad.mp4" in line for line in said) == 1 and "bad.mp4" in cli("status").stdout


def test_a_worker_with_another_version_or_without_the_plugin_declines(rig, site, collection):
    site.run("ingest", rig.files[0], "--only", "raises", "--queue", **FAULTY)
    other = site.start("worker", "--jobs", 1, FAULTY_VERSION=2, **FAULTY)
    (why,) = wait_for(lambda: queue_of(site).declined)
    assert f":{other.pid}" in why and "raises" in why
    collection.admin.work(1, until_idle=True)
    assert collection.shots() == []
    site.run(*WORKER, **FAULTY)
    assert site.ask("SELECT count(*) FROM ssg.edges") == [(1,)]


def test_a_job_waits_for_a_worker_that_sees_the_file(collection, tmp_path):
    collection.ingest(write_video(tmp_path, 0), only="none", queue=True)
    (tmp_path / "v0.mp4").unlink()
    said = []
    assert collection.admin.work(1, until_idle=True, say=said.append) == 0
    assert "can't find the video's file" in said[-1]
    assert collection.status().queue.waiting == 1 and collection.status().failures == []


def test_a_video_that_has_no_file_anywhere_gets_the_steps_that_need_none(filled):
    filled.sql("DELETE FROM ssgdb.files", write=True)
    filled.add_graph("near", "timeline")
    assert enqueue(filled.library, ["near"]) == 3
    assert filled.admin.work(1, until_idle=True) == 0
    assert filled.status().queue.waiting == 0 and filled.neighbours("v2:1", "near")


def test_the_collections_job_comes_last_and_a_last_try_runs_alone(collection):
    with collection.database.transaction() as connection:
        me = queue.register(connection, "me", "session", 60)
        queue.defer(connection, [Job(video, [], []) for video in (None, 1)])
        for _ in range(TRIES - 1):
            job = queue.fetch(connection, me, alone=False)
            assert job.video == 1 and queue.fetch(connection, me, alone=True) is None
            queue.retry(connection, job, 0)
        assert queue.fetch(connection, me, alone=False) is None
        queue.finish(connection, queue.fetch(connection, me, alone=True))
        assert queue.fetch(connection, me, alone=False).video is None
