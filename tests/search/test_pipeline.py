import pytest

import ssgdb
from ssgdb import Example
from ssgdb.formats.runs import read_judged, read_qrels
from ssgdb.search.evaluation import evaluate
from tests.conftest import InlinePool
from tests.media.clips import write_clip
from tests.sketches import add_graph, add_shots, write_srt

LINES = {"a": {0: "the harbour", 5: "a storm", 35: "the harbour"}, "b": {3: "a storm", 6: "the harbour"}}


@pytest.fixture(scope="module")
def spoken(new_collection, tmp_path_factory):
    """Two videos of forty two-second shots, known from their words alone."""
    folder = tmp_path_factory.mktemp("spoken")
    with new_collection() as collection, pytest.MonkeyPatch.context() as patch:
        patch.setattr("ssgdb.collection.Pool", InlinePool)
        add_shots(collection, folder, {"a": 40, "b": 40})
        for video, lines in LINES.items():
            cues = [(2 * n + 0.5, 2 * n + 1.5, text) for n, text in lines.items()]
            collection.import_transcript(video, write_srt(folder / "t.srt", cues))
        add_graph(
            collection, folder, "place", [("a:6", "a:20", 0.8), ("a:6", "b:30", 0.6), ("a:6", "a:25", 0.4)]
        )
        assert collection.build(["speech", "timeline"]).ok
        yield collection


def shots(results):
    return [hit.shot for hit in results]


def test_a_hit_has_its_shot_time_and_words(spoken):
    hit = spoken.search("storm", videos="a", method="speech")[0]
    assert (hit.rank, hit.shot, hit.video, hit.words, hit.path) == (1, "a:6", "a", "a storm", None)
    assert 10.5 <= hit.time <= 11.5


def test_a_named_graph_applies_the_papers_formula_and_says_why(spoken):
    hits = {hit.shot: hit for hit in spoken.search("storm", method="speech", propagate="place", explain=True)}
    assert "a:25" not in hits
    assert hits["b:30"].score == pytest.approx(0.5 * 0.6 * hits["a:6"].score)
    assert hits["b:30"].own_rank is None
    assert [(part.graph, list(part.sources)) for part in hits["b:30"].reason.graphs] == [("place", ["a:6"])]


def test_a_video_filter_holds_through_propagation(spoken):
    for propagate in ("auto", "place"):
        assert {hit.video for hit in spoken.search("storm", videos="a", propagate=propagate, top=99)} == {"a"}


@pytest.mark.parametrize("propagate", ["auto", "none", "place"])
def test_a_rejected_shot_never_comes_back(spoken, propagate):
    found = shots(
        spoken.search("storm", irrelevant=["b:4", "a:20"], relevant="a:6", propagate=propagate, top=99)
    )
    assert found[0] == "a:6"
    assert not {"b:4", "a:20"} & set(found)


def test_then_finds_one_thing_followed_soon_by_another_in_the_same_video(spoken):
    results = spoken.search("harbour", then="storm", method="speech")
    assert (results[0].shot, results[0].then) == ("a:1", "a:6")
    assert not {"a:36", "b:7"} & set(shots(results))


def test_auto_names_what_it_could_not_use(spoken):
    results = spoken.search("storm")
    assert set(shots(results)[:2]) == {"a:6", "b:4"}
    assert "run `ssgdb build semantic`" in results.notes[0]


def test_a_shot_with_no_features_still_leads_to_its_neighbours(spoken):
    found = shots(spoken.search(examples=Example(shot="a:6")))
    assert found[0] == "a:6"
    assert "a:20" in found


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({}, "nothing to search for"),
        ({"text": "x", "method": "speach"}, "did you mean speech"),
        ({"text": "x", "method": "lowlevel"}, "needs examples"),
        ({"text": "x", "method": "semantic"}, "ssgdb build semantic"),
        ({"text": "x", "propagate": "avgkf"}, "ssgdb build avgkf"),
        ({"text": "x", "videos": "c"}, "no video is named 'c'"),
        ({"text": "x", "relevant": "a:99"}, "no shot is named a:99"),
        ({"text": "x", "relevant": "a:1", "irrelevant": "a:1"}, "both relevant and irrelevant"),
        ({"examples": Example(video="a", time=500)}, "no frame at 500 s"),
    ],
)
def test_a_wrong_request_says_what_is_wrong(spoken, query, message):
    with pytest.raises(ssgdb.SsgdbError, match=message):
        spoken.search(**query)


@pytest.mark.parametrize("engine", ["numpy", "sql"])
def test_several_graphs_add_up(spoken, engine):
    run = spoken.propagate({"t": {"a:6": 2}}, ["place", "timeline"], gamma=1, omega=0.7, engine=engine)
    assert run["t"] == pytest.approx({"a:6": 2, "a:5": 2, "a:7": 2, "a:20": 1.6})


@pytest.mark.parametrize(
    ("scores", "message"),
    [({"a:1": 1, "x:1": 1}, "no shot is named x:1"), ({"a:1": -1}, "topic t has the score -1")],
)
def test_a_run_that_cant_be_propagated_is_refused(spoken, scores, message):
    with pytest.raises(ssgdb.SsgdbError, match=message):
        spoken.propagate({"t": scores}, "place")


def test_examples_may_be_shots_times_or_pictures_with_or_without_the_file(collection, tmp_path, inline):
    clip = write_clip(tmp_path / "a.mp4", [1, 2, 3, 2])
    assert collection.ingest(clip, only="lowlevel").ok
    examples = [
        Example(shot="a:2"),
        Example(shot="a:2", box=(10, 10, 100, 60)),
        Example(video="a.mp4", time=1.3),
        Example(image=collection.keyframe("a:4")),
    ]
    for _ in ("with the file", "without"):
        for example in examples:
            assert set(shots(collection.search(examples=example, method="lowlevel", top=2))) == {"a:2", "a:4"}
        clip.unlink(missing_ok=True)


def test_the_speaker_graph_lifts_the_news_captions_with_either_engine(collection, data, inline):
    news = data / "news"
    collection.import_shots(news / "shots.csv")
    collection.import_graph("speaker", news / "speaker.csv.gz")
    for engine in ("numpy", "sql"):
        run = collection.propagate(news / "captions.run", "speaker", engine=engine)
        scored = evaluate(read_qrels(news / "qrels.txt"), run, read_judged(news / "judged.txt"))
        assert scored.mean["map"] == pytest.approx(0.841, abs=0.001)
