import io
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssgdb.api import InputError
from ssgdb.formats.exports import write_trecvid
from ssgdb.formats.runs import read_judged, read_qrels, read_run, run_lines

RUN = {"1": {"a,b:1": 2.5, "é:2": -1.0}, "2": {"é:2": 0.0}}


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(run_lines(RUN, "my tag")),
        "1\tQ0\ta,b:1\t1\t  2.5\tt\n\n2 Q0 é:2 1 0 t with more\n1 Q0 é:2 2 -1 t\n",
        "1;Q0;a,b:1;1;2,5;t\n1;Q0;é:2;2;-1;t\n2;Q0;é:2;1;0;t\n",
        'Topic,Shot,Score\n1.0,"a,b:1",2.5\n1.0,é:2,-1\n2.0,é:2,0\n',
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_runs_as_lines_or_tables(saved, text, encoding):
    assert read_run(saved(text.encode(encoding))) == RUN


def test_an_xml_run_keeps_its_order(saved):
    write_trecvid(stream := io.StringIO(), {"<1>": {'b"&': 0.1, "é": 7.0}}, "tag")
    assert read_run(saved(stream.getvalue())) == {"<1>": {"é": 1.0, 'b"&': 0.5}}


def test_qrels_of_four_and_five_columns_and_judged_shots(saved):
    assert read_qrels(saved("1 0 a 2\n1 0 b 0\n")) == {"1": {"a": 2, "b": 0}}
    assert read_qrels(saved("1 0 a 3 -1\n1 0 b 2 1\n")) == {"1": {"a": -1, "b": 1}}
    assert read_judged(saved("shot\na:1\n\nb:2\n")) == read_judged(saved("a:1,\nb:2,\n")) == {"a:1", "b:2"}


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_run, "1 0 a 1\n", "line 1: found '1 0 a 1'; expected lines of 'topic Q0"),
        (read_run, "1 Q0 a 1 2 t\n1 Q0 a 2 1 t\n", "line 2: topic '1' has shot 'a' twice"),
        (read_run, "1 Q0 my film:1 1 0.5 t\n", "line 1: rank 'film:1'"),
        (read_run, "<videoTopics/>", "holds 0 videoSearchRunResult"),
        (read_qrels, "1 Q0 a 1 2 t\n", "expected lines of 'topic 0 shot relevance'"),
        (read_qrels, "1 0 a 0.5\n", "line 1: relevance '0.5' is not a whole number"),
        (read_qrels, "1 0 a 1\n1 0 a 0\n", "line 2: topic '1' has shot 'a' twice"),
        (read_qrels, "", "no judgments found"),
        (read_judged, "1 0 a 1\n", "expected one shot name a line"),
    ],
)
def test_a_wrong_file_is_refused(saved, read, text, message):
    with pytest.raises(InputError, match=message):
        read(saved(text))


@settings(derandomize=True, deadline=None)
@given(st.sampled_from([0, 1e-60, 1, -3, 1e9]), st.lists(st.integers(0, 30), min_size=2))
def test_order_and_ties_survive_single_precision(base, steps):
    scores = {str(shot): base + step * 1e-9 * (abs(base) or 1) for shot, step in enumerate(steps)}
    lines = [line.split() for line in run_lines({"1": scores}, "t")]
    for before, after in pairwise(lines):
        assert scores[before[2]] >= scores[after[2]]
        assert (np.float32(before[4]) > np.float32(after[4])) == (scores[before[2]] > scores[after[2]])
    assert [float(line[4]) for line in lines] == pytest.approx([scores[line[2]] for line in lines], rel=1e-5)


def test_files_from_nist(data):
    run = read_run(data / "formats/trec/ins2014_nist_example_run.xml")
    assert list(run["9068"])[::9] == ["shot459_5", "shot666_43"]
    grades = read_qrels(data / "formats/trec/avs.qrels.main.tv21.topic1661")["1661"]
    assert (len(grades), sum(grade > 0 for grade in grades.values())) == (5805, 1408)
