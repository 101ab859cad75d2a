import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy.stats import binomtest, permutation_test

from ssgdb.api import UsageError
from ssgdb.formats.runs import read_judged, read_qrels, read_run
from ssgdb.search.evaluation import MEASURES, compare, draw_changes, evaluate, randomisation_test

QRELS = {"1": {"a": 1, "b": 0, "c": 2}, "2": {"a": 1}, "3": {"a": 1}}


def by_definition(grades, scores):
    """trec_eval ranks equal scores by name, last first."""
    relevant = sum(grade > 0 for grade in grades.values())
    hits = [grades.get(shot, 0) > 0 for shot in sorted(scores, key=lambda s: (scores[s], s), reverse=True)]
    precisions = [sum(hits[:rank]) / rank for rank, hit in enumerate(hits, 1) if hit]
    shares = {"map": sum(precisions), "Rprec": sum(hits[:relevant]), "recall": sum(hits)}
    return {"P_10": sum(hits[:10]) / 10} | {name: part / max(relevant, 1) for name, part in shares.items()}


def tables(values, **sizes):
    shots = st.dictionaries(st.sampled_from("abcdefghijklmé"), values)
    return st.dictionaries(st.sampled_from("123"), shots, **sizes)


@settings(derandomize=True, deadline=None)
@given(tables(st.integers(-1, 2), min_size=1), tables(st.integers(-3, 3)))
def test_measures_equal_their_definitions(qrels, run):
    scored = evaluate(qrels, run)
    assert list(scored.by_topic) == list(qrels)
    for topic, measures in scored.by_topic.items():
        assert measures == pytest.approx(by_definition(qrels[topic], run.get(topic, {})))


@pytest.mark.parametrize(
    ("run", "expected"), [("results.test", "out.test.aq"), ("results.trunc", "out.test.aqc")]
)
def test_trec_evals_own_expected_output(data, run, expected):
    folder = data / "formats/trec"
    rows = map(str.split, (folder / expected).read_text().splitlines())
    printed = {(measure, topic): value for measure, topic, value in rows}
    scored = evaluate(read_qrels(folder / "qrels.test"), read_run(folder / run))
    assert len(scored.by_topic) == 3
    for topic, measures in {**scored.by_topic, "all": scored.mean}.items():
        for ours, theirs in MEASURES.items():
            assert f"{measures[ours]:.4f}" == printed[theirs, topic]


def test_the_news_captions_score_as_their_judged_shots_say(data):
    news = data / "news"
    scored = evaluate(
        read_qrels(news / "qrels.txt"), read_run(news / "captions.run"), read_judged(news / "judged.txt")
    )
    assert (len(scored.by_topic), round(scored.mean["map"], 3)) == (903, 0.784)


def test_the_mean_is_over_the_qrels_topics_whatever_zeros_pad_them():
    scored = evaluate(QRELS, {"002": {"a": 1.0}, "9": {"a": 1.0}})
    assert (scored.mean["map"], scored.unanswered, scored.unjudged) == (1 / 3, ["1", "3"], ["9"])


def test_unjudged_shots_are_dropped_first():
    run = {"2": {"x": 2.0, "a": 1.0}}
    assert evaluate(QRELS, run).by_topic["2"]["map"] == 0.5
    assert evaluate(QRELS, run, judged={"a", "b", "c"}).by_topic["2"]["map"] == 1


def test_a_comparison_counts_topics_and_is_drawn(tmp_path):
    baseline = evaluate(QRELS, {"1": {"a": 1.0}, "2": {"a": 1.0}})
    comparison = compare(baseline, evaluate(QRELS, {"2": {"a": 1.0}, "3": {"a": 1.0}}))
    assert comparison.changes == {"1": -0.5, "2": 0, "3": 1}
    assert (comparison.difference, comparison.helped, comparison.hurt, comparison.p) == (0.5 / 3, 1, 1, 1)
    draw_changes(tmp_path / "chart.png", "$\\not math$", {"new": comparison})
    pixels = np.asarray(Image.open(tmp_path / "chart.png").convert("RGB"))
    gained, lost = ((pixels == colour).all(axis=2).sum() for colour in ((31, 119, 180), (255, 127, 14)))
    assert gained / lost == pytest.approx(2, rel=0.05)
    with pytest.raises(UsageError, match=r"\.png"):
        draw_changes(tmp_path / "chart.doc", "old", {"new": comparison})


def test_the_exact_test_equals_scipys():
    differences = np.random.default_rng(1).normal(0.3, size=10)
    expected = permutation_test([differences], np.mean, permutation_type="samples").pvalue
    assert randomisation_test(np.append(differences, np.zeros(50))) == pytest.approx(expected)
    assert randomisation_test(np.zeros(5)) == 1


def test_the_sampled_test_is_repeatable_close_and_never_zero():
    differences = np.repeat([0.1, -0.1], [60, 40])
    assert randomisation_test(differences) == randomisation_test(differences[::-1])
    assert randomisation_test(differences) == pytest.approx(binomtest(60, 100).pvalue, abs=0.003)
    assert 0 < randomisation_test(np.ones(100)) < 1e-4
