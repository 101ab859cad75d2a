"""A video's transcripts, and the preferred ones cut into shots."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple, get_args

import numpy as np
from sqlalchemy import Connection, delete, select
from sqlalchemy.dialects.postgresql import insert

from ssgdb.api.steps import WORDS
from ssgdb.api.values import Word
from ssgdb.store import work
from ssgdb.store.binary import copy, fetch
from ssgdb.store.ledger import Video
from ssgdb.store.tables import failures, speech, transcripts

Origin = Literal["imported", "beside", "embedded", "recognised"]
"""Where a transcript came from, the most trusted first."""

_GAP_SECONDS = 0.5


class Transcript(NamedTuple):
    """`source` tells one origin's transcripts apart: a path or a track. `stamp` is of the file, as read."""

    origin: Origin
    words: Sequence[Word]
    source: str = ""
    language: str = ""
    stamp: str = ""


def save(connection: Connection, video: int, transcript: Transcript) -> None:
    key = {"video_id": video, "origin": transcript.origin, "source": transcript.source}
    values = {
        "language": work.printable(transcript.language),
        "stamp": transcript.stamp,
        "words": [work.printable(word.text) for word in transcript.words],
        "starts": [float(word.start) for word in transcript.words],
        "ends": [float(word.end) for word in transcript.words],
    }
    connection.execute(
        insert(transcripts).values(**key, **values).on_conflict_do_update(index_elements=key, set_=values)
    )
    if transcript.words:  # Speech recognition is no longer needed, so neither is its failure.
        connection.execute(
            delete(failures).where(failures.c.video_id == video, failures.c.step.startswith("transcriber:"))
        )


def stamps_beside(connection: Connection) -> dict[int, dict[str, str]]:
    """For each video, the subtitle files that have been read, with their stamps."""
    columns = transcripts.c
    found: dict[int, dict[str, str]] = defaultdict(dict)
    query = select(columns.video_id, columns.source, columns.stamp).where(columns.origin == "beside")
    for video, source, stamp in connection.execute(query):
        found[video][source] = stamp
    return found


def drop_beside(connection: Connection, video: int, sources: Sequence[str]) -> None:
    columns = transcripts.c
    connection.execute(
        delete(transcripts).where(
            columns.video_id == video, columns.origin == "beside", columns.source.in_(sources)
        )
    )


def _preferred(connection: Connection, video: int) -> list[list[Word]]:
    """Of the most trusted origin that has words, the longest transcript in each language."""
    rows = fetch(
        connection,
        """SELECT DISTINCT ON (trust, language)
                  array_position(%s::text[], origin) AS trust, words, starts, ends
           FROM ssgdb.transcripts WHERE video_id = %s AND words <> '{}'
           ORDER BY trust, language, cardinality(words) DESC, source""",
        list(get_args(Origin)),
        video,
    )
    distinct = {tuple(words): (words, *times) for trust, words, *times in rows if trust == rows[0][0]}
    return [list(map(Word, *columns)) for columns in distinct.values()]


def align(connection: Connection, video: Video) -> int:
    """Give each word to the shot in which its middle falls, and count those that found one.

    If that changes nothing, nothing goes stale.
    """
    if not video.shot_count:
        return 0
    between = (video.first_shot, video.last_shot)
    spans = fetch(
        connection, "SELECT start_s, end_s FROM ssgdb.shots WHERE id BETWEEN %s AND %s ORDER BY id", *between
    )
    start, end = np.array(spans).T
    # Shot lists often leave a frame or two between shots; words said there are not lost.
    end[:-1] = np.where(start[1:] - end[:-1] < _GAP_SECONDS, start[1:], end[:-1])
    said: dict[int, list[Word]] = defaultdict(list)
    for words in _preferred(connection, video.id):
        middle = np.array([(word.start + word.end) / 2 for word in words])
        for word, time, at in zip(words, middle, np.searchsorted(start, middle, "right") - 1, strict=True):
            if at >= 0 and time <= end[at]:
                said[video.first_shot + int(at)].append(word)
    rows = [
        (shot, [w.text for w in words], [w.start for w in words], [w.end for w in words])
        for shot, words in sorted(said.items())
    ]
    stored = (
        "SELECT shot_id, words, starts, ends FROM ssgdb.speech WHERE shot_id BETWEEN %s AND %s ORDER BY 1"
    )
    recorded = "SELECT FROM ssgdb.work WHERE video_id = %s AND step = %s"
    if not fetch(connection, recorded, video.id, WORDS) or rows != fetch(connection, stored, *between):
        connection.execute(delete(speech).where(speech.c.shot_id.between(*between)))
        types = {"shot_id": "int4", "words": "text[]", "starts": "float8[]", "ends": "float8[]"}
        copy(connection, speech, types, rows)
        work.record(connection, WORDS, [video.id])
    return sum(map(len, said.values()))
