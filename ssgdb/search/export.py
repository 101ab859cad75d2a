"""Lists of shots, one for each topic, as a file for another program or as clips cut from their videos."""

import io
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from ssgdb.api import InputError, UsageError
from ssgdb.formats.exports import Clip, write_clips_csv, write_edl, write_otio, write_trecvid
from ssgdb.store.listing import ShotInfo, VideoInfo

Lists = Mapping[str, Sequence[Clip]]


def clips_of(
    shots: Sequence[ShotInfo], videos: Sequence[VideoInfo], scores: Sequence[float] | None
) -> list[Clip]:
    by_name, clips = {video.name: video for video in videos}, []
    for at, shot in enumerate(shots):
        video, score = by_name[shot.video], None if scores is None else scores[at]
        path = None if video.path is None else str(video.path)
        clips.append(Clip(shot.name, video.name, path, shot.start, shot.end, video.fps, score, shot.words))
    return clips


def export_text(format: str, lists: Lists, title: str = "ssgdb") -> str:
    """The text of a csv, edl, otio or trecvid file. Each list keeps its order."""
    stream = io.StringIO()
    clips = [clip for each in lists.values() for clip in each]
    if format == "csv":
        topics = [topic for topic, each in lists.items() for _ in each]
        write_clips_csv(stream, clips, topics if len(lists) > 1 else None)
    elif format == "trecvid":
        run = {topic: {clip.shot: -rank for rank, clip in enumerate(each)} for topic, each in lists.items()}
        write_trecvid(stream, run, title)
    elif format not in ("edl", "otio"):
        raise UsageError(f"no format is named {format!r}; choose csv, edl, otio or trecvid")
    elif len(lists) > 1:
        raise UsageError(
            f"a timeline holds one topic of the {len(lists)}; choose, as in --topic {min(lists)}"
        )
    else:
        (write_edl if format == "edl" else write_otio)(stream, clips, title)
    return stream.getvalue()


def cut_clips(folder: Path, lists: Lists) -> list[Path]:
    """An MP4 for each shot, named by rank and shot. Those that can't be cut are named once the rest are."""
    from ssgdb.media.clips import cut_clip

    folder.mkdir(parents=True, exist_ok=True)
    wanted = [(topic, rank, clip) for topic, each in lists.items() for rank, clip in enumerate(each, 1)]
    written, failures = [], []
    for topic, rank, clip in wanted:
        name = f"{topic}_" * (len(lists) > 1) + f"{rank:04d}_{clip.shot}"
        # Short enough for any file system, at four bytes a letter.
        target = folder / (re.sub(r"[^\w-]", "_", name)[:60] + ".mp4")
        try:
            if clip.path is None:
                raise InputError(f"{clip.video} has no file; ingest it from where it is now")
            cut_clip(Path(clip.path), clip.start, clip.end, target)
            written.append(target)
        except InputError as error:
            failures.append(f"{clip.shot}: {error}")
    if failures:
        raise InputError(
            "\n".join([f"{len(written)} of {len(wanted)} clips were cut; not these:", *failures])
        )
    return written
