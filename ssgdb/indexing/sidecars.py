"""Subtitle files beside videos: `x.srt`, `x.en.vtt`, `x.pt-BR.forced.ass`, `x.mp4.srt`, in any case."""

import os
import re
import unicodedata
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from ssgdb.api.errors import InputError
from ssgdb.formats.subtitles import SUBTITLE_SUFFIXES, read_words
from ssgdb.indexing.report import Failure, Report
from ssgdb.indexing.scan import is_video_name
from ssgdb.store import transcripts, work
from ssgdb.store.database import Database
from ssgdb.store.ledger import read_ledger
from ssgdb.store.transcripts import Transcript
from ssgdb.store.videos import Stamp

STEP = "subtitles"
_TAG = re.compile(r"\.([a-z]{2,}(?:[-_]\w+)*)$")


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def in_folder(folder: Path) -> dict[str, dict[Path, str]]:
    """For each video file's name, its subtitle files with their language tags."""
    try:
        names = sorted(path.name for path in folder.iterdir())
    except OSError:
        return {}
    owners: dict[str, list[str]] = {}
    for name in filter(is_video_name, names):
        for stem in (name, Path(name).stem):
            owners.setdefault(_plain(stem), []).append(name)
    found: dict[str, dict[Path, str]] = {}
    for name in names:
        if Path(name).suffix.lower() in SUBTITLE_SUFFIXES:
            stem, language = _plain(Path(name).stem), ""
            while stem not in owners and (tag := _TAG.search(stem)):
                stem, language = stem[: tag.start()], tag[1]
            for owner in owners.get(stem, ()):
                found.setdefault(owner, {})[folder / name] = language
    return found


def read_changed(database: Database, held: Mapping[Path, int], encoding: str | None, report: Report) -> None:
    """Read the subtitle files that are new or edited; with an `encoding`, all of them."""
    listing = cache(in_folder)
    beside: dict[int, dict[Path, str]] = {}
    for path, video in held.items():
        beside.setdefault(video, {}).update(listing(path.parent).get(path.name, {}))
    with database.read() as connection:
        stamps, failed = transcripts.stamps_beside(connection), work.failed(connection)
    for video, files in beside.items():
        read, causes = [], []
        for path, language in files.items():
            source = work.printable(str(path))
            try:
                stamp = str(tuple(Stamp.of(path)))
                if encoding or stamps[video].get(source) != stamp:
                    read.append(Transcript("beside", read_words(path, encoding), source, language, stamp))
            except (OSError, InputError) as error:
                causes.append(f"{path}: {error.strerror}" if isinstance(error, OSError) else str(error))
                report.failures.append(Failure(path.name, STEP, causes[-1]))
        if read or causes or (STEP, video) in failed:
            # A renamed file's words are not kept twice. Words whose file is merely gone stay.
            gone = [source for source in stamps[video] if read and not os.path.lexists(source)]
            _store(database, video, read, gone, causes)


def _store(
    database: Database, video: int, read: list[Transcript], gone: list[str], causes: list[str]
) -> None:
    with database.write() as connection:
        work.lock_video(connection, video)
        if (now := read_ledger(connection, [video]).videos.get(video)) is None:
            return
        transcripts.drop_beside(connection, video, gone)
        for transcript in read:
            transcripts.save(connection, video, transcript)
        work.mend(connection, STEP, video)
        if causes:
            work.fail(connection, STEP, video, "; ".join(causes))
        transcripts.align(connection, now)
