"""Videos, their names and their files."""

import os
import re
import unicodedata
from collections.abc import Container, Sequence
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, delete, exists, func, insert, select, union, update
from sqlalchemy.dialects.postgresql import insert as upsert

from ssgdb.media.kinds import VIDEO_SUFFIXES
from ssgdb.store.tables import failures, files, removed, transcripts, videos
from ssgdb.store.work import printable

_NAMING_LOCK = 0x55_6D_B2


class Stamp(NamedTuple):
    """What tells, without reading a file, that it is as it was."""

    size: int
    modified_ns: int
    changed_ns: int

    @classmethod
    def of(cls, path: Path) -> "Stamp":
        status = path.stat()
        return cls(status.st_size, status.st_mtime_ns, status.st_ctime_ns)


class File(NamedTuple):
    path: Path
    digest: str
    stamp: Stamp

    @property
    def is_there(self) -> bool:
        """Whether the path still holds this content. A new owner or mode changes nothing here."""
        try:
            return Stamp.of(self.path)[:2] == self.stamp[:2]
        except OSError:
            return False


def video_name(stem: str) -> str:
    """A name that survives run files and shells: composed, with white space and control characters as `_`."""
    return re.sub(r"[\s\x00-\x1f\x7f\ud800-\udfff]", "_", unicodedata.normalize("NFC", stem))


def listed_name(written: str, known: Container[str]) -> str:
    """The name of the video that a list or topic means, which may have written it as a file name."""
    name = video_name(written)
    if name not in known and Path(name).suffix.lower() in VIDEO_SUFFIXES:
        return Path(name.replace("\\", "/")).stem
    return name


def read_files(connection: Connection, digests: Sequence[str] | None = None) -> list[File]:
    """Known files, the last seen first."""
    query = select(files.c.path, files.c.digest, files.c.size, files.c.modified_ns, files.c.changed_ns)
    if digests is not None:
        query = query.where(files.c.digest == func.any(list(digests)))
    rows = connection.execute(query.order_by(files.c.seen_at.desc(), files.c.path))
    return [File(Path(os.fsdecode(path)), digest, Stamp(*stamp)) for path, digest, *stamp in rows]


def locate(connection: Connection, digests: Sequence[str | None]) -> dict[str | None, File]:
    """A file that holds each content, for those that have one."""
    found: dict[str | None, File] = {}
    for file in read_files(connection, [digest for digest in digests if digest]):
        if file.digest not in found and file.is_there:
            found[file.digest] = file
    return found


def ids_by_digest(connection: Connection) -> dict[str, int]:
    return dict(connection.execute(select(videos.c.digest, videos.c.id)).all())


def undecoded(connection: Connection) -> set[int]:
    return set(connection.scalars(select(videos.c.id).where(videos.c.width.is_(None))))


def removed_digests(connection: Connection, only: str | None = None) -> set[str]:
    query = select(removed.c.digest)
    return set(connection.scalars(query.where(removed.c.digest == only) if only else query))


def note_file(connection: Connection, file: File) -> None:
    """Record what a path holds now."""
    at_path = files.c.path == os.fsencode(file.path)
    before = connection.scalar(select(files.c.digest).where(at_path))
    values = {"shown": printable(str(file.path)), "digest": file.digest, **file.stamp._asdict()}
    connection.execute(
        upsert(files)
        .values(path=os.fsencode(file.path), **values)
        .on_conflict_do_update(index_elements=["path"], set_={**values, "seen_at": func.now()})
    )
    if before not in (None, file.digest):
        _abandon(connection, [before])


def forget_files(connection: Connection, paths: Sequence[Path]) -> None:
    gone = delete(files).where(files.c.path == func.any([os.fsencode(path) for path in paths]))
    _abandon(connection, connection.scalars(gone.returning(files.c.digest)).all())


def _abandon(connection: Connection, digests: Sequence[str]) -> None:
    """Forget content that never decoded and has no file left, such as the first half of a copy.

    A video that was given shots or a transcript stays, to wait for the whole file.
    """
    has_file, decoded = exists().where(files.c.digest == videos.c.digest), videos.c.width.is_not(None)
    release = update(videos).where(videos.c.digest.in_(digests), ~has_file, ~decoded).values(digest=None)
    released = connection.scalars(release.returning(videos.c.id)).all()
    connection.execute(delete(failures).where(failures.c.video_id.in_(released)))
    given_words = exists().where(transcripts.c.video_id == videos.c.id, transcripts.c.origin == "imported")
    connection.execute(
        delete(videos).where(videos.c.id.in_(released), videos.c.first_shot.is_(None), ~given_words)
    )


def lock_names(connection: Connection) -> None:
    """Make those who add videos take turns."""
    connection.execute(select(func.pg_advisory_xact_lock(_NAMING_LOCK)))


def add_video(connection: Connection, stem: str, digest: str | None) -> int:
    """The id of the video with this content, new if need be. The caller raises the revision.

    A file becomes the file of a video of its name that is known only from a shot list. Names of removed
    videos are kept for their own content, so that a shot's name never comes to mean other footage.
    """
    if digest and (known := connection.scalar(select(videos.c.id).where(videos.c.digest == digest))):
        return int(known)
    name = video_name(stem)
    former = connection.scalar(delete(removed).where(removed.c.digest == digest).returning(removed.c.name))
    waiting = update(videos).where(videos.c.name == name, videos.c.digest.is_(None))
    if adopted := connection.scalar(waiting.values(digest=digest).returning(videos.c.id)):
        return int(adopted)
    choices = [former] if former else []
    choices += [name, *(f"{name}_{digest[:length]}" for length in (6, 64) if digest)]
    in_use = [videos] if digest is None else [videos, removed]
    taken = set(connection.scalars(union(*(select(t.c.name).where(t.c.name.in_(choices)) for t in in_use))))
    free = next(choice for choice in choices if choice not in taken)
    return connection.execute(
        insert(videos).values(name=free, digest=digest).returning(videos.c.id)
    ).scalar_one()
