"""Whatever a file holds, a reader gives a sound result or an error for people."""

import gzip
import io
import math
import os
import re
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ssgdb.api import InputError
from ssgdb.formats.annotations import read_concepts
from ssgdb.formats.edge_files import read_edges
from ssgdb.formats.runs import read_judged, read_qrels, read_run, run_lines
from ssgdb.formats.shot_lists import read_shots
from ssgdb.formats.subtitles import read_words
from ssgdb.formats.topics import read_topics
from ssgdb.formats.vectors import read_vectors

EXAMPLES = int(os.environ.get("SSGDB_TEST_EXAMPLES", 80))


def check_words(path):
    for word in read_words(path):
        assert 0 <= word.start <= word.end < math.inf
        assert word.text.strip().encode() and "\0" not in word.text


def check_shots(path):
    for spans in read_shots(path, fps=lambda video: 25).values():
        assert all(0 <= span.start < span.end < math.inf for span in spans)
        assert all(before.end <= after.start for before, after in pairwise(spans))


def check_run(path):
    assert all(math.isfinite(float(line.split()[-2])) for line in run_lines(read_run(path), "t"))


def check_edges(path):
    edges = read_edges(path).edges
    assert ((edges.src != edges.dst) & (edges.weight > 0) & (edges.weight <= 1)).all()
    assert len(set(zip(edges.src, edges.dst, strict=True))) == len(edges)


def check_vectors(path):
    names, vectors = read_vectors(path)
    assert np.isfinite(vectors.astype(np.float16)).all()
    assert names is None or len(names) == len(vectors)


def check_topics(path):
    assert all(len(topic.id.encode().split()) == 1 for topic in read_topics(path))


SAMPLES = {
    "srt": (
        check_words,
        "1\n00:00:01,000 --> 00:00:02,000\nMAN: <i>a</i> [b]\n\n2\n0:02 --> 0:03\nc &amp; d",
    ),
    "vtt": (
        check_words,
        "WEBVTT\n\n00:01.000 --> 00:02.000\na<00:01.500> b\n\nx\n00:02.0 --> 00:03.0\na b\nc",
    ),
    "ass": (check_words, "[Events]\nDialogue: 0,0:00:01.00,0:00:02.00,s,n,0,0,0,,{\\i1}a\\Nb"),
    "ttml": (
        check_words,
        '<tt frameRate="25" tickRate="9"><body><p begin="1t" dur="0:00:01:05">a</p></body></tt>',
    ),
    "ctm": (check_words, "x A 1.0 0.5 a 0.9\nx A * * <ALT>\nx B 2.0 1 b\n"),
    "whisper": (check_words, '{"segments":[{"start":1,"end":2,"text":"a","words":[{"word":"a","end":2}]}]}'),
    "shots": (check_shots, "video,shot,start,end,transition\na,1,0,1.5,first\na,2,1.5,3,cut\n"),
    "frames": (check_shots, "0,33\n34,68\n"),
    "reference": (check_shots, "v.mp4 s_1 00:00:00.0 00:00:01.24\nv.mp4 s_2 00:00:01.28 00:00:02.8\n"),
    "run": (check_run, "1 Q0 a 1 0.5 t\n1 Q0 b 2 0.25 t\n"),
    "xml run": (
        check_run,
        '<videoSearchRunResult><videoSearchTopicResult tNum="1"><item seqNum="1" shotId="a"/>'
        "</videoSearchTopicResult></videoSearchRunResult>",
    ),
    "qrels": (read_qrels, "1 0 a 1\n1 0 b 0\n"),
    "judged": (read_judged, "a:1\nb:2\n"),
    "edges": (check_edges, "src,dst,weight\na,b,0.5\nb,a,1\n"),
    "vectors": (check_vectors, "shot,x,y\na,0.5,1\nb,2,3\n"),
    "concepts": (read_concepts, "a,dog,0.5\nb,cat,1\n"),
    "topics": (
        check_topics,
        '[{"id":1,"text":"a","examples":[{"image":"http://a/b","time":1,"box":[1,2,3,4]}]}]',
    ),
    "xml topics": (
        check_topics,
        '<videoTopic num="1"><videoExample src="a" start="1m2s" stop="3s"/></videoTopic>',
    ),
    "topic list": (check_topics, "id,text\n1,a dog\n2,b\n"),
}
PIECES = [
    *"\n\r\t ,;|\"'#:.-<>[]{}\0\x01\x1a\ufeff\xa0²٣",
    *["", "0", "1", "-1", "nan", "1e999", "1e38", "1e-60", "9" * 30, "9" * 5000, "null", "true", "[]", "{}"],
    *["\\ud800", "&#0;", "%00", "<999:99:00.000>", "shot", "1,234"],
]
edits = st.lists(st.tuples(st.integers(0, 200), st.booleans(), st.sampled_from(PIECES) | st.text(max_size=3)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("any")


def read_or_refuse(check, path, content):
    path.write_bytes(content)
    try:
        check(path)
    except InputError as error:
        assert str(error).startswith(str(path))


@pytest.mark.parametrize("name", SAMPLES)
@settings(derandomize=True, deadline=None, max_examples=EXAMPLES)
@given(edits)
def test_damaged_text(folder, name, changes):
    check, sample = SAMPLES[name]
    parts = re.findall(r"\w+|\W", sample)
    for at, replaces, piece in changes[:4]:
        at %= len(parts)
        parts[at : at + replaces] = [piece]
    read_or_refuse(check, folder / "damaged", "".join(parts).encode())


@settings(derandomize=True, deadline=None, max_examples=EXAMPLES)
@given(
    st.sampled_from(list(SAMPLES)),
    st.sampled_from([b"", b"\xff\xfe", gzip.compress(b"a", mtime=0)[:12]]),
    st.binary(),
)
def test_any_bytes(folder, name, opening, rest):
    read_or_refuse(SAMPLES[name][0], folder / "bytes", opening + rest)


@settings(derandomize=True, deadline=None, max_examples=EXAMPLES)
@given(st.integers(0, 140), st.binary(min_size=1, max_size=3))
def test_a_damaged_npy(folder, at, damage):
    np.save(stream := io.BytesIO(), np.ones((2, 2)))
    whole = stream.getvalue()
    read_or_refuse(check_vectors, folder / "damaged.npy", whole[:at] + damage + whole[at + len(damage) :])
