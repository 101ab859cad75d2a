"""Taking files into the collection: all that comes before their steps run, here or on workers."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ssgdb.api.errors import InputError
from ssgdb.api.steps import KEYFRAMES
from ssgdb.api.values import Span
from ssgdb.indexing import scan, sidecars
from ssgdb.indexing.build import Build
from ssgdb.indexing.imports import by_video_name
from ssgdb.indexing.plan import Plan
from ssgdb.indexing.pool import Pool
from ssgdb.indexing.queue import enqueue
from ssgdb.indexing.recut import set_shots
from ssgdb.indexing.report import Failure, Listener, Report
from ssgdb.store import listing
from ssgdb.store.ledger import SHOTS, Video
from ssgdb.store.library import Library
from ssgdb.store.steps import declare
from ssgdb.store.videos import listed_name, video_name


@dataclass(frozen=True)
class Intake:
    """`shots` is a shot list. `recut` detects the shots of known videos anew. `encoding` is of text files.

    With `among`, only those of the files found are taken.
    """

    paths: Sequence[Path]
    shots: Path | None = None
    recut: bool = False
    encoding: str | None = None
    among: Container[Path] | None = None


def _take_in(
    library: Library, intake: Intake, names: Sequence[str], report: Report, listen: Listener
) -> list[int]:
    """Register the files' videos with their subtitles and given shots. Returns the videos to build."""
    _ = Plan(
        declare(library.database, library.registry), names
    ).steps  # A wrong name stops us before any work.
    found = scan.find(intake.paths, report)
    if intake.among is not None:
        found = {path: named for path, named in found.items() if path in intake.among}
    elif not found and report.ok:
        report.notes.append(f"no video files found in {', '.join(map(str, intake.paths))}")
    listed = _given_shots(intake, list(found)) if intake.shots and found else {}
    held = scan.register(library.database, found, report, listen)
    sidecars.read_changed(library.database, held, intake.encoding, report)
    reader = library.view().reader
    videos = {
        path: reader.ledger.videos[video] for path, video in held.items() if video in reader.ledger.videos
    }
    spans = _spans_by_video(listed, videos)
    taken = []
    for video in dict.fromkeys(videos.values()):
        try:
            anew = video.id in spans or (intake.recut and video.shot_count > 0)
            if anew and set_shots(library, video.id, spans.get(video.id)) and video.shot_count:
                report.notes.append(f"{video.name}: cut anew")
                report.steps_done += 1
            elif listed and video.id not in spans and not video.shot_count:
                report.notes.append(f"{video.name}: not in the shot list, so its shots are detected")
            taken.append(video.id)
        except InputError as error:
            report.failures.append(Failure(video.name, SHOTS, str(error)))
    return taken


def _given_shots(intake: Intake, files: Sequence[Path]) -> dict[str, list[Span]]:
    """The shot list by video name. One that names no video is for the only file, or its namesake."""
    from ssgdb.formats.shot_lists import read_shots, video_hint
    from ssgdb.media.decode import probe

    assert intake.shots
    stems = {video_name(file.stem): file for file in files}
    only = next(iter(stems)) if len(files) == 1 else video_hint(intake.shots)

    def fps(video: str | None) -> float:
        if (name := listed_name(video or only, stems)) not in stems:
            raise InputError(f"{intake.shots}: it counts frames of {name}, which is not among these files")
        return probe(stems[name]).fps

    read = read_shots(intake.shots, intake.encoding, fps)
    listed = by_video_name(intake.shots, read, lambda video: listed_name(video or only, stems))
    # A known video's name may be its stem with a suffix.
    if not any(name.startswith(stem) for name in listed for stem in stems):
        raise InputError(
            f"{intake.shots}: it lists shots of {', '.join(list(listed)[:3]) or 'no video'}, and none of"
            " these files; name videos by their file's stem"
        )
    return listed


def _spans_by_video(listed: Mapping[str, list[Span]], videos: Mapping[Path, Video]) -> dict[int, list[Span]]:
    """By the video's name; failing that by its file's stem, unless that is another of these videos' name."""
    names = {video.name for video in videos.values()}
    found = {}
    for path, video in videos.items():
        stem = video_name(path.stem)
        if spans := listed.get(video.name) or (stem not in names and listed.get(stem)):
            found[video.id] = spans
    return found


def ingest(pool: Pool, names: Sequence[str], intake: Intake, *, queue: bool, listen: Listener) -> Report:
    """Take the files in; then do all that is missing or stale in the collection, or queue it for workers."""
    library, report = pool.library, Report()
    decoded_before = set(_decoded(library))
    taken = _take_in(library, intake, names, report, listen)
    if queue:
        report.jobs_queued = enqueue(library, names, set(taken))
    else:
        Build(pool, names, listen, report).everything(taken)
    _summarise(library, report, taken, decoded_before)
    return report


def _decoded(library: Library) -> Iterable[int]:
    return library.view().reader.ledger.current.get(KEYFRAMES, {})


def _summarise(library: Library, report: Report, taken: Sequence[int], decoded_before: set[int]) -> None:
    videos = library.view().reader.ledger.videos
    new = set(_decoded(library)) - decoded_before
    added = [videos[video] for video in taken if video in new and video in videos]
    report.added = [video.name for video in added]
    report.known = [videos[video].name for video in taken if video in decoded_before and video in videos]
    report.shots_added = sum(video.shot_count for video in added)
    with library.database.read() as connection:
        report.notes += [
            f"{name}: {loss}" for name, loss in listing.losses(connection, [v.id for v in added])
        ]
