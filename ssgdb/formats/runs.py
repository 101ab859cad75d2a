"""Runs, qrels and lists of judged shots, as trec_eval and TRECVID write them."""

from collections.abc import Iterator, Mapping
from math import isclose
from pathlib import Path
from typing import TypeAlias

import numpy as np

from ssgdb.formats.numbers import whole
from ssgdb.formats.tables import SHOT_HEADINGS, Layout, parse_table, read_table
from ssgdb.formats.text import MAX_TABLE_BYTES, MAX_TEXT_BYTES, open_text, parse_xml, problem, shown

Run: TypeAlias = dict[str, dict[str, float]]
"""Topic, shot name, score."""
Qrels: TypeAlias = dict[str, dict[str, int]]
"""Topic, shot name, judgment: above 0 is relevant, and below 0 is pooled but not judged."""

TOPIC_HEADINGS = ("topic", "topicid", "query", "queryid", "qid")
RUN_ORDER = ("topic", "Q0", "shot", "rank", "score", "tag")
_RUN = Layout(
    "lines of 'topic Q0 shot rank score tag', the columns topic,shot,score or a TRECVID run in XML",
    {"topic": TOPIC_HEADINGS, "shot": SHOT_HEADINGS, "score": ("score", "sim", "similarity")},
    [RUN_ORDER],
    more=True,
    ragged=True,
)
_QRELS = Layout(
    "lines of 'topic 0 shot relevance' or 'topic 0 shot stratum relevance'",
    {
        "topic": TOPIC_HEADINGS,
        "shot": SHOT_HEADINGS,
        "relevance": ("relevance", "rel", "relevant", "judgment", "judgement", "label"),
    },
    [("topic", "0", "shot", "relevance"), ("topic", "0", "shot", "stratum", "relevance")],
)
_JUDGED = Layout("one shot name a line", {"shot": SHOT_HEADINGS}, [("shot",)])


def read_run(path: Path, encoding: str | None = None, topic: str | None = None) -> Run:
    """Shots keep the file's order. An empty file is a run that found nothing.

    With `topic`, a table that has no topic column, such as one search's results, is read as that topic.
    """
    run: Run = {}
    with open_text(path, encoding, MAX_TABLE_BYTES) as stream:
        top = stream.tell()
        is_xml = stream.read(4096).lstrip().startswith("<")
        stream.seek(top)
        if is_xml:
            return _xml_run(path, stream.read(MAX_TEXT_BYTES))
        for block in parse_table(path, stream, _RUN):
            if "rank" in block:
                block.numbers("rank")  # a space in a shot's name would shift the rank into the score
            topics = [topic] * len(block.lines) if topic and "topic" not in block else block.ids("topic")
            rows = zip(topics, block.text("shot"), block.numbers("score").tolist(), strict=True)
            for row, (name, shot, score) in enumerate(rows):
                if run.setdefault(name, {}).setdefault(shot, score) != score:
                    raise block.problem(row, _twice(name, shot))
    return run


def _twice(topic: str, shot: str) -> str:
    return f"topic {shown(topic)} has shot {shown(shot)} twice, with different values; keep one"


def _xml_run(path: Path, text: str) -> Run:
    """The format has only ranks, so scores fall evenly from 1 along each list."""
    if len(text) == MAX_TEXT_BYTES:
        raise problem(path, None, f"holds more than the limit of {MAX_TEXT_BYTES >> 20} MB of XML; split it")
    root = parse_xml(path, text)
    if (count := len(list(root.iter("videosearchrunresult")))) != 1:
        raise problem(path, None, f"holds {count} videoSearchRunResult elements; a run file has one")
    run: Run = {}
    for result in root.iter("videosearchtopicresult"):
        topic = result.get("tnum", "")
        if not topic or topic in run:
            raise problem(path, None, f"tNum {shown(topic)} is empty or repeated; give each topic its own")
        ranks: dict[str, int] = {}
        for item in result.iter("item"):
            shot, rank = item.get("shotid", ""), item.get("seqnum", "")
            if not (shot and rank.isdecimal() and len(rank) < 10):
                found = f"topic {shown(topic)} has the item {shown(item.attrib)}"
                raise problem(path, None, f"{found}; each needs a shotId and a whole seqNum")
            if ranks.setdefault(shot, int(rank)) != int(rank):
                raise problem(path, None, _twice(topic, shot))
        run[topic] = {
            shot: 1 - at / len(ranks) for at, shot in enumerate(sorted(ranks, key=ranks.__getitem__))
        }
    return run


def read_qrels(path: Path, encoding: str | None = None) -> Qrels:
    qrels: Qrels = {}
    for block in read_table(path, encoding, _QRELS):
        rows = zip(block.ids("topic"), block.text("shot"), block.values("relevance", whole), strict=True)
        for row, (topic, shot, relevance) in enumerate(rows):
            if qrels.setdefault(topic, {}).setdefault(shot, relevance) != relevance:
                raise block.problem(row, _twice(topic, shot))
    if not qrels:
        raise problem(path, None, f"no judgments found; expected {_QRELS.expects}")
    return qrels


def read_judged(path: Path, encoding: str | None = None) -> set[str]:
    shots = {shot for block in read_table(path, encoding, _JUDGED) for shot in block.text("shot")}
    if not shots:
        raise problem(path, None, f"no shots found; expected {_JUDGED.expects}")
    return shots


def ranked(scores: Mapping[str, float]) -> list[str]:
    """Best first; equal scores keep their order."""
    return sorted(scores, key=scores.__getitem__, reverse=True)


def run_lines(run: Mapping[str, Mapping[str, float]], tag: str) -> Iterator[str]:
    """trec_eval lines without line ends, each topic's best shot first."""
    tag = "_".join(tag.split()) or "ssgdb"
    for topic, scores in run.items():
        shots, name = ranked(scores), "_".join(topic.split())
        texts = _distinct([float(scores[shot]) for shot in reversed(shots)])
        for rank, (shot, text) in enumerate(zip(shots, reversed(texts), strict=True), 1):
            yield f"{name} Q0 {shot} {rank} {text} {tag}"


def _distinct(rising: list[float]) -> list[str]:
    """Scores as text, raised by the least step wherever trec_eval's single precision would make a tie.

    Scores that differ only by the rounding of double precision are a true tie, and stay one.
    """
    texts: list[str] = []
    held = np.float32(-np.inf)
    for index, score in enumerate(rising):
        if index and isclose(score, rising[index - 1], rel_tol=1e-13):
            texts.append(texts[-1])
            continue
        text = f"{score:.10g}"
        if np.float32(text) <= held:
            text = f"{float(np.nextafter(held, np.float32(np.inf))):.10g}"
        held = np.float32(text)
        texts.append(text)
    return texts
