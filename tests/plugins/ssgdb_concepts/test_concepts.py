from dataclasses import replace

import numpy as np
import pytest

from ssgdb import api
from ssgdb.api import memory, models
from ssgdb.media.decode import frame_at
from ssgdb.media.stills import picture
from ssgdb_concepts import concepts, semantic, siglip
from tests.plugins.drawn import by_shot, graph, outside, same_view, stored, videos_of
from tests.plugins.shapes import CAPTION, CATALOG, GRASS, SAND, SKY, best, drawing, error, index_of

LABELS = ("red ball", "chessboard", "stop sign", "giraffe")
LABELLED = replace(CATALOG, settings={"extractor:concepts": {"labels": LABELS}})
BALL, BOARD = drawing(SKY, ball=(120, 50)), drawing(GRASS, board=(30, 20))


@pytest.fixture(scope="module")
def shots():
    """By id: 1 and 4 show a ball, 2 a board, 3 nothing, and 5 a board and then a sign."""
    given = [[BALL], [BOARD], [0 * BALL], [drawing(SAND, ball=(200, 90))], [BOARD, drawing(SKY, stop=(9, 9))]]
    return videos_of(LABELLED, given)[0]


def search(shots, text="", examples=()):
    return semantic.search(api.Query(text, examples), index_of(shots))


@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 2e-5), ("int8", 0.02)])
def test_vectors_match_the_original_model(precision, tolerance):
    assert error(siglip.encode_picture(models.probe_picture(), precision)[0], "image") < tolerance
    assert error(siglip.encode_text([CAPTION], precision=precision)[0], "text") < tolerance


def test_a_vector_depends_on_neither_its_company_nor_the_threads(shots, monkeypatch):
    for threads in "13":
        monkeypatch.setenv("SSGDB_THREADS", threads)
        (again,) = videos_of(CATALOG, [[BOARD], [BALL]])
        assert np.array_equal(again.dense("siglip"), shots.dense("siglip")[[1, 0]])
    assert np.array_equal(siglip.encode_text(LABELS)[1], siglip.encode_text(LABELS[1:2])[0])


def test_any_text_is_encoded():
    for text in ["word " * 500, "caf\udce9 \0", "东京 🌊", "?!"]:
        assert np.linalg.norm(siglip.encode_text([text])) == pytest.approx(1, abs=1e-4)


def test_the_users_labels_are_counted_by_keyframe(shots):
    assert [shots.sparse("concepts")[at] for at in range(5)] == [
        {"red ball": 1},
        {"chessboard": 1},
        {},
        {"red ball": 1},
        {"chessboard": 1, "stop sign": 1},
    ]


def test_without_labels_each_keyframe_gets_five_of_imagenets(shots):
    names, found = concepts.imagenet_labels(), concepts.label(shots)["concepts"]
    assert (len(names), names[0]) == (1000, "tench")
    assert [sum(counts.values()) for counts in found] == [5, 5, 0, 5, 10]
    assert set(found[0]) <= set(names)


def test_the_graph_links_shots_that_share_concepts_and_no_others(shots):
    weights = graph(LABELLED, "concepts", shots, floor=0.01)
    assert set(weights) == {(0, 3), (3, 0), (1, 4), (4, 1)}
    assert same_view(weights) == {(0, 3), (3, 0)}


def test_a_description_finds_a_small_thing_and_its_keyframe(shots):
    assert set(best(search(shots, "a red ball"))[:2]) == {1, 4}
    sign = search(shots, "a sign that says stop")
    assert (best(sign)[0], sign.best(1).times[0]) == (5, shots.keyframes.time[-1])
    assert 3 not in sign.shot


def test_quoted_words_are_left_to_speech_unless_there_are_no_others(shots):
    plain = by_shot(search(shots, "a chessboard"))
    assert by_shot(search(shots, "a chessboard “red ball”")) == plain
    assert by_shot(search(shots, '"a chessboard"')) == plain


def test_examples_find_pictures_like_them_and_a_blank_one_finds_nothing(shots):
    assert set(best(search(shots, examples=[outside(CATALOG, drawing(GRASS, board=(99, 80)))]))[:2]) == {2, 5}
    assert len(search(shots, examples=[stored(shots, 2)])) == 0


def test_tiny_collections_are_ranked_too(shots):
    assert best(search(memory.pick((shots, [1])), "a red ball")) == [2]
    pair = memory.pick((shots, [0, 1]))
    assert best(search(pair, "a red ball")) == [1, 2]
    assert best(search(pair, examples=[stored(shots, 1)])) == [2, 1]


def test_faces_are_counted_in_a_film_and_not_in_drawings(data):
    still = frame_at(data / "films" / "tears_of_steel_opening.mp4", 52.4)
    (shown,) = videos_of(CATALOG, [[picture(still.jpeg, still.content)], [BALL], [BOARD[:1]]])
    assert shown.dense("faces").tolist() == [[1], [0], [0]]
