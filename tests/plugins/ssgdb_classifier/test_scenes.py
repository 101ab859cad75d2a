import numpy as np
import pytest
from sklearn.svm import SVC

from benchmarks.pictures import one_frame_videos
from ssgdb import api
from ssgdb.api import Query, memory
from ssgdb.api.catalog import Catalog
from ssgdb.api.registry import installed
from ssgdb.api.samples import scene
from ssgdb_classifier import neighbours, scenes, svm
from ssgdb_classifier.folders import read_labelled
from tests.plugins.drawn import BLACK, by_shot, catalog_of, classified, graph, same_view, stored, videos_of


def test_accuracy_on_photos_that_it_has_not_seen(data):
    train, test = (read_labelled(data / "scene_groups" / half) for half in ("train", "test"))
    seen, unseen = (
        one_frame_videos(train.pictures, catalog_of()),
        one_frame_videos(test.pictures, catalog_of()),
    )
    state = scenes.learn(seen, seen.middle, train.labels, train.classes)
    assert (scenes.class_scores(state, unseen.dense("gabor")).argmax(axis=1) == test.labels).mean() >= 0.72


def test_the_concept_model_labels_photos(data):
    labelled = read_labelled(data / "scene_groups/train")
    shots = one_frame_videos(labelled.pictures[::25], Catalog(installed()))
    assert (scenes.model_labels(shots, shots.middle) == labelled.labels[::25]).mean() >= 0.7


def test_the_stored_arrays_predict_as_scikit_learn_does():
    _, (shots,), state = classified([[scene(seed)] for seed in range(12)])
    rows, labels = shots.dense("gabor").astype(float), np.arange(12) % 4
    for each in range(4):
        reference = SVC(C=3, gamma=state["gamma"][0], class_weight="balanced").fit(rows, labels == each)
        assert shots.dense("scenes")[:, each] == pytest.approx(reference.decision_function(rows), abs=5e-3)


def test_a_class_gets_the_features_that_tell_it_apart():
    def tinted(seed):
        return (scene(seed)[..., :1] * np.roll([1, 0.3, 0.3], seed % 2)).astype(np.uint8)

    (shots,) = videos_of(catalog_of(), [[tinted(seed)] for seed in range(24)])
    state = scenes.learn(shots, shots.middle, np.arange(24) % 2, ["red", "green"])
    assert [set(row) for row in state["features"]] == [{"colour_layout", "colour_structure"}] * 2


def test_potential_is_measured_on_held_out_examples():
    labels = np.arange(60) % 3
    assert svm.potentials(np.equal.outer(labels, labels) * 1.0, labels, 4).tolist() == [1, 1, 1, 0]
    assert svm.potentials(np.eye(60), labels, 3).max() < 0.6


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("pictures", [[BLACK], [scene(1)], [scene(1)] * 3, [scene(1), scene(2), BLACK]])
def test_a_tiny_or_one_class_collection_trains(pictures):
    feature = api.Feature(
        "siglip", per="keyframe", encode_text=lambda texts: [["face" in "".join(texts), 0.1]]
    )
    faces = api.Extractor("siglip", lambda shots: {"siglip": [[1, 0]] * len(shots)}, features=[feature])
    states = {}
    catalog = catalog_of(faces, states=states)
    (shots,) = videos_of(catalog, [[picture] for picture in pictures])
    states["classifier"] = scenes.train(shots)
    shown = np.flatnonzero(~shots.blank)
    assert (states["classifier"]["classes"][shots.dense("scenes")[shown].argmax(axis=1)] == "human").all()
    assert len(graph(catalog, "classifier", shots, floor=0)) == len(shown) * (len(shown) - 1)
    found = neighbours.search(Query(examples=[stored(shots, 0)]), memory.MemoryIndex([shots], catalog))
    assert sorted(found.shot) == shots.id[shown].tolist()


@pytest.fixture(scope="module")
def collection():
    return classified([[scene(seed)] for seed in range(12)] + [[scene(1, 1)], [BLACK]])


def plain_distances(shots, state, source):
    """To the shots of the source's two best classes, by its best class's two best features."""
    scores = shots.vectors("scenes")
    best = np.argsort(-scores[source])[:2]
    distances = sum(
        shots.feature(name).distance(shots.vectors(name)[[source]], shots.vectors(name))[0]
        / scenes.SAME_VIEW[name]
        for name in state["features"][best[0]]
    )
    return {
        at: distances[at] / 2
        for at in range(len(shots))
        if scores[at].argmax() in best and not shots.blank[at]
    }


def test_the_graph_stays_within_each_sources_two_best_classes(collection):
    catalog, (shots,), state = collection
    plain = {}
    for source in range(13):
        others = sorted(
            (distance, at) for at, distance in plain_distances(shots, state, source).items() if at != source
        )
        plain |= {(source, at): 0.5**distance for distance, at in others[:3]}
    assert graph(catalog, "classifier", shots, k=3, floor=0) == pytest.approx(plain, rel=1e-4)


def test_the_graph_links_the_same_view_and_no_other():
    catalog, (shots,), state = classified(
        [[scene(seed)] for seed in (*range(10), 11, 12)] + [[scene(1, 1)], [BLACK]]
    )
    # All drawn scenes are boxes of like sizes, so only colour can tell them apart.
    state["features"][:] = ["colour_layout", "colour_structure"]
    assert same_view(graph(catalog, "classifier", shots)) == {(1, 12), (12, 1)}


def test_the_search_pools_the_examples_scans_over_all_parts(collection):
    catalog, (shots,), state = collection
    index = memory.MemoryIndex(
        [memory.pick((shots, part)) for part in (range(5), range(5, 13), [13])], catalog
    )
    one, other = (plain_distances(shots, state, source) for source in (1, 2))
    pooled = {shots.id[at]: min(one.get(at, np.inf), other.get(at, np.inf)) for at in one | other}
    found = neighbours.search(Query(examples=[stored(shots, 1), stored(shots, 2)]), index)
    assert len(one) < 13
    assert by_shot(found) == pytest.approx(
        {shot: 1 - d / max(pooled.values()) for shot, d in pooled.items()}, abs=1e-5
    )
