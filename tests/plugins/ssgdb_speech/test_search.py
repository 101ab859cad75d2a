import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import ssgdb_speech
from ssgdb.api import Query, memory, samples
from ssgdb.api.catalog import Catalog
from ssgdb.api.registry import installed

PICTURE = np.ones((2, 2, 3), np.uint8)
SMALL_TALK = [f"the weather is a {kind} one" for kind in ("fine", "wet", "cold", "big", "dull", "white")] * 8


def videos_saying(*videos):
    given = [samples.video(*(([PICTURE], text) for text in video)) for video in videos]
    return memory.videos_of(given, Catalog(installed()), first_id=0)


def search(text, parts, videos=None, top=1000, **parameters):
    index = memory.MemoryIndex(parts, Catalog(installed()))
    return ssgdb_speech.search(Query(text, top=top, videos=videos), index, **parameters).best(top)


def slow_bm25(videos, query, own, k1=1.2, b=0.75):
    shots = [text.split() for video in videos for text in video]
    windows = [
        " ".join(video[max(0, at - 2) : at + 3]).split() for video in videos for at in range(len(video))
    ]
    filled = [window for window in windows if window]
    scores = {}
    for term in set(query):
        holding = sum(term in window for window in windows)
        idf = math.log(1 + (len(filled) - holding + 0.5) / (holding + 0.5))
        for shot, window in enumerate(windows):
            if tf := window.count(term):
                length = len(window) * len(filled) / sum(map(len, filled))
                gain = tf / (tf + k1 * (1 - b + b * length)) + own * (term in shots[shot])
                scores[shot] = scores.get(shot, 0) + idf * gain
    return scores


WORD = st.sampled_from(["ant", "bee", "cat", "dog", "elk"])
VIDEOS = st.lists(
    st.lists(st.lists(WORD, max_size=4).map(" ".join), min_size=1, max_size=8), min_size=1, max_size=4
)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(VIDEOS, st.lists(WORD, min_size=1, max_size=3), st.sampled_from([0, 1]), st.booleans())
def test_the_order_is_that_of_plain_bm25_however_the_collection_is_divided(videos, query, own, joined):
    parts = videos_saying(*videos)
    found = search(" ".join(query), [memory.join(parts)] if joined else parts, own=own, phrase=0)
    expected = slow_bm25(videos, query, own)
    assert set(found.shot) == set(expected)
    assert [expected[shot] for shot in found.shot] == pytest.approx(sorted(expected.values())[::-1], rel=1e-5)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(VIDEOS, st.lists(WORD, min_size=1, max_size=3))
def test_a_phrase_is_found_exactly_where_its_words_follow_each_other_in_one_video(videos, phrase):
    expected, first = set(), 0
    for video in videos:
        said = [(word, first + at) for at, text in enumerate(video) for word in text.split()]
        for start in range(len(said)):
            if [word for word, _ in said[start : start + len(phrase)]] == phrase:
                expected.add(said[start + len(phrase) // 2][1])
        first += len(video)
    found = search(f'"{" ".join(phrase)}"', [memory.join(videos_saying(*videos))])
    assert set(found.shot[: len(expected)]) == expected == set(found.shot[np.isfinite(found.times)])


def test_the_shot_that_says_a_word_leads_its_neighbours_and_has_the_words_time():
    parts = videos_saying(["", "", "", "so much is said before the harbour", "and " * 30, "", ""], ["next"])
    found = search("harbours", parts)
    assert found.shot[0] == 3 and set(found.shot) == {1, 2, 3, 4, 5}
    assert found.time[0] == pytest.approx(6 + 2 * 6 / 7) and np.isnan(found.time[1:]).all()


@pytest.mark.parametrize(
    "text", ['"red boat"', "“red boat”", "« red boat »", "„red boat“", 'harbour "red boat"']
)
def test_words_in_quotes_must_be_there_in_order(text):
    assert list(search(text, videos_saying(["boat, red harbour"], ["A red boat."])).shot) == [1]


def test_a_phrase_in_a_script_without_spaces():
    assert list(search("「東京」", videos_saying(["京都の東"], ["明日 東 京へ"])).shot) == [1]


def test_loose_words_in_their_order_come_first():
    parts = videos_saying(["time on the boat left"], ["they say the boat left on time today"])
    assert list(search("boat left on time", parts).shot) == [1, 0]


@pytest.mark.parametrize("text", ["", "?!", '""', '"', "zebra", '"zebra crossing"'])
def test_nothing_to_find_gives_no_hits(text):
    assert len(search(text, videos_saying(["a boat"], [""]))) == 0


def test_a_video_filter_still_fills_the_list():
    parts = videos_saying(["boat"] * 9, ["a boat among many other words"] * 4)
    found = search("boat", parts, videos=parts[1].video[:1], top=3)
    assert len(found) == 3 and (found.shot >= 9).all()


def test_scores_tell_auto_a_quotation_from_a_chance_match():
    parts = videos_saying(SMALL_TALK, ["you are freaked out by my robot hand"])

    def best(text):
        return search(text, parts).score[0]

    assert best('"robot hand"') > 15 > best("freaked out by my robot") > 7 > best("hand robot") > 4
    assert best("the weather") < 2
    assert best("a big fat white rabbit") < 0.5 and best("an armoured attack robot") < 0.5


def test_the_graph_links_shots_that_share_telling_words():
    (shots,) = videos_saying(["The robot's hand!", "the weather", "", "robot hands", *SMALL_TALK[:3], "the"])
    edges = ssgdb_speech.build(shots)
    weight = {(src, dst): w for src, dst, w in zip(edges.src, edges.dst, edges.weight, strict=True)}
    assert weight[0, 3] == weight[3, 0] > 0.9
    assert (0, 1) not in weight and (3, 1) not in weight and 2 not in {*edges.src, *edges.dst}
