"""Only what is missing or stale is done, and one failure stays one failure."""

from dataclasses import replace
from typing import Annotated

import numpy as np
import pytest

import ssgdb
from ssgdb import api
from ssgdb.indexing.plan import Plan, Task
from ssgdb.indexing.tasks import perform
from tests.conftest import with_plugin
from tests.media.clips import write_clip, write_frames
from tests.sketches import add_shots, all_edges, redone, serials

pytestmark = pytest.mark.usefixtures("inline")


def lengths(shots, *, factor: float = 1.0):
    return {"length": factor * (shots.end - shots.start)[:, None]}


def longest(query, index):
    return api.Scores.join(
        [api.Scores(part.id, part.vectors("length")[:, 0]) for part in index.parts("length")]
    )


EXTRACTOR = api.Extractor("lengths", lengths, features=[api.Feature("length", distance=api.L1)], needs=[])
GRAPH = api.KnnBuilder("alike", lambda distances: api.halving(distances, 1), feature="length")
METHOD = api.Searcher("longest", longest, uses=["text"], needs=["length"])


@pytest.fixture
def built(collection, tmp_path):
    with_plugin(collection, EXTRACTOR, GRAPH, METHOD)
    add_shots(collection, tmp_path, {"a": 3, "b": 2})
    assert collection.build(["alike", "timeline"]).ok
    return collection


def steps_redone(collection, change):
    before = serials(collection)
    change()
    assert collection.build(["alike", "timeline"]).ok
    return {step for _, step in redone(collection, before)}


def test_a_new_parameter_or_version_redoes_what_depends_on_it_and_nothing_else(built):
    graph = {"graph:alike", "spread:alike"}
    assert steps_redone(built, lambda: None) == set()
    assert steps_redone(built, lambda: built.configure("alike", k=1)) == graph
    assert steps_redone(built, lambda: built.configure("lengths", factor="3")) == {
        "extractor:lengths",
        *graph,
    }
    newer = replace(EXTRACTOR, version="2")
    assert steps_redone(built, lambda: with_plugin(built, newer, GRAPH)) == {"extractor:lengths", *graph}


def test_old_and_new_values_never_mix(built):
    built.configure("lengths", factor=3)
    assert built.sql("SELECT count(*) FROM ssg.features").rows == [(0,)]
    perform(built.library, Task("extractor:lengths", built.videos("b")[0].id))
    assert {(hit.video, hit.score) for hit in built.search("x", method="longest", propagate="none")} == {
        ("b", 6)
    }


def test_another_version_neither_searches_nor_writes_until_it_builds(built):
    built.configure("lengths", factor=3)
    with_plugin(built, replace(EXTRACTOR, version="2"), GRAPH, METHOD)
    assert perform(built.library, Task("extractor:lengths", built.videos()[0].id)).status == "declined"
    with pytest.raises(ssgdb.SsgdbError, match="run `ssgdb build longest`"):
        built.search("x", method="longest")


def test_a_failure_is_recorded_reported_once_and_retried(collection, tmp_path):
    broken = [True]

    def extract(shots):
        if broken and len(shots) > 1:
            raise KeyError("boom")
        return lengths(shots)

    with_plugin(collection, replace(EXTRACTOR, extract=extract), GRAPH)
    add_shots(collection, tmp_path, {"a": 3, "b": 2, "c": 1})
    report = collection.build(["alike", "timeline"])
    assert report.failure_lines() == ["extractor lengths failed on a, b: KeyError: 'boom'"]
    covered = {each.name: each.videos for each in collection.status().coverage}
    assert (covered["alike"], covered["timeline"]) == (1, 3)
    broken.clear()
    assert collection.build("alike").ok
    assert collection.status().failures == []


def test_output_is_dropped_if_its_video_goes_while_it_is_computed(collection, tmp_path):
    def extract(shots):
        if len(collection.videos()) == 2:
            collection.remove("a")
        return lengths(shots)

    with_plugin(collection, replace(EXTRACTOR, extract=extract))
    add_shots(collection, tmp_path, {"a": 3, "b": 2})
    assert collection.build("length").ok
    assert collection.sql("SELECT count(*) FROM ssgdb.feature_values").rows == [(2,)]


def test_a_step_that_needs_an_unknown_feature_is_named(collection, tmp_path):
    with_plugin(collection, GRAPH)
    add_shots(collection, tmp_path, {"a": 3})
    assert "needs the feature 'length'" in collection.build("alike").failure_lines()[0]


def test_a_dropped_default_graph_stays_dropped(built):
    built.drop_graph("alike")
    built.build("none")
    assert "alike" not in {graph.name for graph in built.graphs()} | {graph for graph, *_ in all_edges(built)}


def test_a_method_on_request_is_built_only_once_asked_for_and_then_kept_up(collection, tmp_path):
    with_plugin(collection, EXTRACTOR, replace(METHOD, on_request=True))
    add_shots(collection, tmp_path, {"a": 3})
    assert "extractor:lengths" not in Plan(collection.library.view().reader).steps
    collection.build("longest")
    assert "extractor:lengths" in Plan(collection.library.view().reader).steps


def test_shots_without_a_file_wait_and_take_it_when_it_comes(collection, tmp_path):
    add_shots(collection, tmp_path, {"a": 4}, seconds=0.5)
    report = collection.build(["avgkf", "timeline"])
    assert (report.ok, report.waiting) == (True, ["a"])
    ids = [shot.id for shot in collection.shots()]
    assert collection.ingest(write_clip(tmp_path / "a.mp4", [1, 2]), only="avgkf").ok
    assert [shot.id for shot in collection.shots()] == ids
    assert collection.neighbours("a:1", "avgkf")[0].shot == "a:2"


def test_blank_shots_get_no_edges_from_a_builder_that_looks_at_pictures(collection, tmp_path):
    def everything(shots):
        return api.Edges(*np.nonzero(1 - np.eye(len(shots))), np.ones(len(shots) * (len(shots) - 1)))

    with_plugin(
        collection, api.Builder("seen", everything, needs=[api.KEYFRAMES]), api.Builder("all", everything)
    )
    picture = np.random.default_rng(0).integers(0, 255, (96, 160, 3), np.uint8)
    add_shots(collection, tmp_path, {"a": 3}, seconds=0.4)
    collection.ingest(
        write_frames(tmp_path / "a.mp4", [picture * 0] * 10 + [picture] * 20), only=["seen", "all"]
    )
    assert {edge[1:] for edge in all_edges(collection) if edge[0] == "seen"} == {
        ("a:2", "a:3"),
        ("a:3", "a:2"),
    }
    assert len([edge for edge in all_edges(collection) if edge[0] == "all"]) == 6


def test_build_resumes_an_ingest_that_was_stopped_before_the_decode(collection, tmp_path):
    def stop(progress):
        if progress.stage == "indexing":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        collection.ingest(write_clip(tmp_path / "a.mp4", [1, 2]), only="none", progress=stop)
    collection.build("none")
    assert len(collection.shots()) == 2


def test_a_failure_goes_when_its_cause_is_undone(built):
    built.configure("lengths", factor=1e9)
    assert not built.build("alike").ok
    built.configure("lengths", factor=1)
    assert built.build("alike").steps_done == 0
    assert built.status().failures == []


def test_a_setting_that_a_newer_plugin_refuses_is_a_failure(built):
    def stricter(shots, *, factor: Annotated[float, api.Range(0, 2)] = 1.0):
        return lengths(shots)

    built.configure("lengths", factor=3)
    with_plugin(built, replace(EXTRACTOR, extract=stricter), GRAPH)
    assert "factor: expected float from 0 to 2" in built.build("alike").failure_lines()[0]


def test_a_method_that_scores_shots_which_dont_exist_is_named(built):
    with_plugin(built, EXTRACTOR, replace(METHOD, search=lambda *_: api.Scores(np.arange(3), np.ones(3))))
    with pytest.raises(api.PluginError, match="longest scored shots that don't exist"):
        built.search("x", method="longest")
