"""The steps that run on one video. Each computes first, then commits its output and its record together."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from ssgdb.api.errors import PluginError
from ssgdb.api.runtime import progress
from ssgdb.api.steps import KEYFRAMES
from ssgdb.api.values import Array, Word
from ssgdb.formats.subtitles import words_of_cues
from ssgdb.propagation import spread
from ssgdb.store import edges, features, shots, transcripts, videos, work
from ssgdb.store.database import Changed
from ssgdb.store.ledger import SHOTS, Ledger, Video, read_ledger
from ssgdb.store.reader import Reader
from ssgdb.store.steps import graph_parameters
from ssgdb.store.transcripts import Transcript
from ssgdb.store.videos import File

if TYPE_CHECKING:
    from ssgdb.media.decode import Decoded


class NoFile(Exception):
    """The step needs the video's file, and must wait for it."""


def basis(ledger: Ledger, step: str, video: int) -> object:
    """All that a step's output for a video rests on. If it changes before the commit, that is void."""
    wanted, graph = ledger.steps.get(step), ledger.graphs.get(step.partition(":")[2])
    if wanted is None or video not in ledger.videos:
        return None
    serials = [ledger.serial(name, video) for name in (step, *wanted.needs)]
    return ledger.collection, wanted.fingerprint, ledger.videos[video].first_shot, serials, graph and graph.id


@contextmanager
def _commit(reader: Reader, step: str, video: Video) -> Iterator[Connection]:
    progress()
    with reader.database.write() as connection:
        work.commit_lazily(connection)
        work.lock_video(connection, video.id)
        if basis(read_ledger(connection, [video.id]), step, video.id) != basis(reader.ledger, step, video.id):
            raise Changed
        yield connection
        work.record(connection, step, [video.id])


@contextmanager
def source_file(reader: Reader, video: Video) -> Iterator[File]:
    """The video's file. What was read from one that is overwritten meanwhile must not be kept."""
    with reader.database.read() as connection:
        file = videos.locate(connection, [video.digest]).get(video.digest)
    if file is None:
        raise NoFile
    try:
        yield file
    except Exception:
        require(file)
        raise


def require(file: File) -> None:
    if not file.is_there:
        raise NoFile


def decode(reader: Reader, step: str, video: Video) -> None:
    from ssgdb.media.decode import decode

    with reader.database.read() as connection:
        given = shots.read_spans(connection, video)
    with source_file(reader, video) as file, decode(file.path, given or None, progress) as decoded:
        require(file)
        first_shot = 0 if given else shots.reserve_ids(reader.database, len(decoded.shots))
        with _commit(reader, KEYFRAMES, video) as connection:
            if not given:
                video = shots.write_shots(
                    connection, video, first_shot, [shot.span for shot in decoded.shots]
                )
            store_decoded(connection, reader.ledger, video, decoded)
            if not given:
                work.record(connection, SHOTS, [video.id])


def store_decoded(connection: Connection, ledger: Ledger, video: Video, decoded: Decoded) -> None:
    shots.write_decoded(connection, ledger, video, decoded)
    for number, track in enumerate(decoded.subtitles):
        embedded = Transcript("embedded", words_of_cues(track.cues), str(number), track.language)
        transcripts.save(connection, video.id, embedded)
    transcripts.align(connection, video)


def transcribe(reader: Reader, step: str, video: Video) -> None:
    from ssgdb.media.sound import sound

    def pieces(file: File) -> Iterator[Array]:
        for piece in sound(file.path):
            progress()
            yield piece

    transcriber = reader.registry.transcribers[step.partition(":")[2]]
    with source_file(reader, video) as file:
        words = list(transcriber.transcribe(pieces(file), **reader.catalog.parameters(transcriber)))
        require(file)
    if not all(isinstance(word, Word) for word in words):
        raise PluginError(f"{transcriber.name} must give api.Word objects")
    with _commit(reader, step, video) as connection:
        transcripts.save(connection, video.id, Transcript("recognised", words))
        transcripts.align(connection, video)


def extract(reader: Reader, step: str, video: Video) -> None:
    extractor, given = reader.registry.extractors[step.partition(":")[2]], reader.shots(video.shots)
    made = reader.catalog.extract(extractor, given)
    with _commit(reader, step, video) as connection:
        for feature in extractor.features:
            stored, owners = reader.ledger.features[feature.name], given.keyframes.shot
            if stored.step == step:
                features.write(
                    connection,
                    stored,
                    video,
                    made[feature.name],
                    owners if feature.per == "keyframe" else None,
                )


def link(reader: Reader, step: str, video: Video) -> None:
    graph = reader.ledger.graphs[step.partition(":")[2]]
    builder = reader.registry.builders[graph.builder or ""]
    built = reader.catalog.build(builder, graph_parameters(builder, graph), reader.shots(video.shots))
    with _commit(reader, step, video) as connection:
        edges.write_inside(connection, graph, video, built)


def diffuse(reader: Reader, step: str, video: Video) -> None:
    graph = reader.ledger.graphs[step.partition(":")[2]]
    with reader.database.read() as connection:
        inside = edges.read_inside(connection, graph, video)
    diffused = spread(inside, video.shot_count) if len(inside) else inside
    with _commit(reader, step, video) as connection:
        edges.write_spread(connection, graph, video, diffused)


BY_KIND = {
    KEYFRAMES: decode,
    "transcriber": transcribe,
    "extractor": extract,
    "graph": link,
    "spread": diffuse,
}
