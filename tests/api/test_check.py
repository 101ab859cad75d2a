from importlib.metadata import distribution
from itertools import count
from types import ModuleType

import numpy as np
import pytest

from ssgdb import api
from ssgdb.api.check import check_plugin, findings, sample_graph

BUILT_IN = sorted(distribution("ssgdb").entry_points.select(group="ssgdb").names)
CALLS = count(1)


def plugin(*steps):
    module = ModuleType(__name__)
    module.ssgdb_steps = api.hookimpl(lambda: steps)
    return module


def chain(shots, weight=0.5):
    src = np.arange(len(shots))[:-1]
    return api.Edges(src, src + 1, np.full(len(src), weight))


def builder(build, **options):
    return api.Builder("mine", build, **options)


def extractor(rows, needs=(), **feature):
    features = [api.Feature("mine", **feature)]
    return api.Extractor("mine", lambda shots: {"mine": rows(shots)}, features=features, needs=needs)


def searcher(scores):
    return api.Searcher("mine", lambda _, index: scores(index.parts()[0]), uses=["text"], needs=[])


@pytest.mark.parametrize("name", BUILT_IN)
def test_every_built_in_plugin_passes(name):
    found = list(findings(name))
    assert found and [finding for finding in found if not finding.passed] == []


FAULTS = {
    "has a weight outside": builder(lambda shots: chain(shots, 1.5)),
    "weight nan": builder(lambda shots: chain(shots, np.nan)),
    "given twice": builder(lambda shots: api.Edges.join([chain(shots)] * 2)),
    "links a shot to itself": builder(lambda shots: api.Edges([0], [0], [1])),
    "on a one-shot video: .* outside the 1 shots": builder(lambda shots: api.Edges([0], [1], [1])),
    r"on an empty video: ValueError.*test_check.py, line \d+": builder(lambda s: chain(s, 1 / s.end.max())),
    "two runs gave different results": builder(lambda shots: chain(shots, 1 / next(CALLS))),
    "depends on the values of shots.id": builder(lambda shots: chain(shots, 1 / shots.id[0])),
    "reads 'words', so add that to its needs": builder(lambda shots: chain(shots.words)),
    "no installed plugin makes the feature 'absent'": builder(chain, needs=["absent"]),
    "rises with distance": api.KnnBuilder("mine", lambda far: far / (1 + far), feature="mean_frame"),
    "6 rows for 13 keyframes": extractor(lambda shots: np.ones((len(shots), 2)), per="keyframe"),
    "2 columns here, and 6 elsewhere": extractor(lambda shots: np.eye(len(shots))),
    "must be finite": extractor(lambda shots: np.full((len(shots), 2), 1e6)),
    "circle: mine -> mine": extractor(lambda shots: shots.dense("mine"), needs=["mine"]),
    "array of numbers or strings": api.Trainer("mine", lambda shots: {"model": object()}, needs=[]),
    "within the sound": api.Transcriber("mine", lambda sound: [api.Word("ms", 500, 900)]),
    "by its value in shots.id": searcher(lambda shots: api.Scores(np.arange(len(shots)), shots.end)),
    "score is not finite": searcher(lambda shots: api.Scores(shots.id, shots.end * np.inf)),
    "depends on the values of shots": searcher(lambda shots: api.Scores(shots.id, 1.0 * shots.id)),
    "'timeline' is taken by ssgdb_visual": api.Builder("timeline", chain),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_fault_is_named(message):
    with pytest.raises(api.PluginError, match=message):
        check_plugin(plugin(FAULTS[message]))


def test_one_failing_step_leaves_the_others_checked():
    steps = api.Builder("bad", lambda shots: None), api.Builder("good", chain)
    assert [(each.step, each.passed) for each in findings(plugin(*steps))] == [
        ("builder:bad", False),
        ("builder:good", True),
    ]


def test_a_step_gets_trained_states_and_the_features_of_other_plugins():
    def train(shots):
        return {"weight": np.array(1 / len(shots.sparse("terms")))}

    def build(shots, *, times: int = 1):
        return chain(shots, times * shots.state("share")["weight"])

    mine = plugin(api.Trainer("share", train, needs=["terms"]), builder(build, needs=["share"]))
    check_plugin(mine)
    assert sample_graph(mine, "mine", times=2).weight == pytest.approx([2 / 11] * 5)


def test_a_module_that_fails_to_import_is_shown_with_the_line(tmp_path, monkeypatch):
    (tmp_path / "half_done.py").write_text("import os\nimport not_installed_anywhere\n")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(api.PluginError, match=r"not_installed_anywhere.*half_done.py, line 2"):
        check_plugin("half_done")


@pytest.mark.parametrize("name", ["no_such_plugin", "./folder", ""])
def test_an_unknown_name_lists_the_plugins(name):
    with pytest.raises(api.UsageError, match=r"install it first.*ssgdb_speech"):
        check_plugin(name)
