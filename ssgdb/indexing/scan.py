"""Finding video files and telling, by content, which of them are new."""

import hashlib
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

from ssgdb.api.errors import InputError
from ssgdb.indexing.report import Failure, Listener, Progress, Report
from ssgdb.media.kinds import VIDEO_SUFFIXES
from ssgdb.store import videos, work
from ssgdb.store.database import Database, raise_revision
from ssgdb.store.videos import File, Stamp

_READERS = 4


def find(paths: Iterable[Path], report: Report) -> dict[Path, bool]:
    """The files to take, each with whether it was named itself rather than met in a folder."""
    found: dict[Path, bool] = {}

    def unreadable(error: OSError) -> None:
        report.failures.append(Failure(error.filename, "scan", f"{error.filename}: {error.strerror}"))

    for given in paths:
        path = Path(os.path.abspath(os.path.expanduser(given)))  # noqa: PTH100, PTH111 - keeps links, and ~x.mp4
        if os.path.isdir(path):  # noqa: PTH112 - Path.is_dir raises where access is denied
            found |= {file: found.get(file, False) for file in _walk(path, unreadable)}
        else:
            found[path] = True
    return found


def _walk(folder: Path, unreadable: Callable[[OSError], None]) -> Iterator[Path]:
    """Video files in order of name, through links too. Hidden files, such as macOS's `._x.mp4`, are not."""
    seen = set()
    for root, folders, names in os.walk(folder, onerror=unreadable, followlinks=True):
        if (real := os.path.realpath(root)) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        yield from (Path(root, name) for name in sorted(names) if is_video_name(name))


def is_video_name(name: str) -> bool:
    return not name.startswith(".") and Path(name).suffix.lower() in VIDEO_SUFFIXES


def _identify(path: Path, known: File | None, stop: Event) -> File:
    """Reads the file only if it is not as it was last seen."""
    stamp = Stamp.of(path)
    if known and known.stamp == stamp:
        return known
    if not path.is_file():
        raise InputError(f"{path}: not a regular file")
    content = hashlib.sha256()
    with path.open("rb") as stream:
        while not stop.is_set() and (block := stream.read(1 << 20)):
            content.update(block)
    if Stamp.of(path) != stamp:
        raise InputError(f"{path}: the file is still being written; ingest it again when it is complete")
    return File(path, content.hexdigest(), stamp)


def register(
    database: Database, found: dict[Path, bool], report: Report, listen: Listener
) -> dict[Path, int]:
    """The video that each file holds, added to the collection if it is new."""
    with database.read() as connection:
        known = {file.path: file for file in videos.read_files(connection)}
        ids, removed = videos.ids_by_digest(connection), videos.removed_digests(connection)
    held: dict[Path, int] = {}
    stop = Event()
    with ThreadPoolExecutor(_READERS) as readers:
        try:
            reads = {path: readers.submit(_identify, path, known.get(path), stop) for path in found}
            for done, (path, read) in enumerate(reads.items()):
                listen(Progress("reading files", done, len(found), {}))
                try:
                    file = read.result()
                except (OSError, InputError) as error:
                    why = f"{path}: {error.strerror}" if isinstance(error, OSError) else str(error)
                    report.failures.append(Failure(str(path), "scan", why))
                    continue
                wanted = found[path] or file.digest not in removed
                if not wanted:
                    report.notes.append(
                        f"{path}: passed over, as it was removed; name the file to bring it back"
                    )
                if file is known.get(path) and (not wanted or file.digest in ids):
                    video = ids.get(file.digest)
                else:
                    video = _add(database, file, named=found[path])
                if video:
                    held[path] = video
        finally:
            stop.set()
            readers.shutdown(cancel_futures=True)
    _forget_moved(database, [known[path] for path in known.keys() - found.keys()], held, ids)
    return held


def _add(database: Database, file: File, *, named: bool) -> int | None:
    with database.write() as connection:
        work.commit_lazily(connection)
        videos.lock_names(connection)
        videos.note_file(connection, file)
        wanted = named or not videos.removed_digests(connection, file.digest)
        video = videos.add_video(connection, file.path.stem, file.digest) if wanted else None
        raise_revision(connection)
    return video


def _forget_moved(
    database: Database, others: Sequence[File], held: dict[Path, int], ids: dict[str, int]
) -> None:
    """Drop the old paths of videos that turned up elsewhere, and of files that never decoded and are gone.

    Other missing paths are kept: their disk may only be unplugged.
    """
    with database.read() as connection:
        candidates = set(held.values()) | videos.undecoded(connection)
    if gone := [f.path for f in others if ids.get(f.digest) in candidates and not os.path.lexists(f.path)]:
        with database.write() as connection:
            videos.lock_names(connection)
            videos.forget_files(connection, gone)
            raise_revision(connection)
