"""Lists of shots for other programs: a spreadsheet, a video editor, or TRECVID."""

from collections.abc import Mapping, Sequence
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from statistics import mode
from typing import TextIO
from xml.etree import ElementTree

from ssgdb.formats.runs import ranked
from ssgdb.formats.tables import write_csv

_TIMECODE_RATES = (24000 / 1001, 24, 25, 30000 / 1001, 30, 48, 50, 60000 / 1001, 60)
_UNKNOWN_RATE = 25.0
_TRECVID_DTD = "http://www-nlpir.nist.gov/projects/tv2014/dtds/videoSearchResults.dtd"


@dataclass(frozen=True)
class Clip:
    """A shot as an export shows it. `path` and `fps` are None for a video whose file was never seen."""

    shot: str
    video: str
    path: str | None
    start: float
    end: float
    fps: float | None
    score: float | None = None
    words: str = ""

    def frames(self, rate: float) -> tuple[int, int]:
        """The first frame and the number of frames, at least one, on a clock of that rate."""
        first = round(self.start * rate)
        return first, max(1, round(self.end * rate) - first)


def write_clips_csv(stream: TextIO, clips: Sequence[Clip], topics: Sequence[str] | None = None) -> None:
    """`topics`, one for each clip, make a first column."""
    header, rows = [field.name for field in fields(Clip)], list(map(astuple, clips))
    if topics:
        header, rows = ["topic", *header], [(topic, *row) for topic, row in zip(topics, rows, strict=True)]
    write_csv(stream, header, rows)


def write_edl(stream: TextIO, clips: Sequence[Clip], title: str) -> None:
    """CMX 3600, with the clips end to end. An EDL has one rate: the standard one nearest most clips' own."""
    usual = mode([clip.fps for clip in clips if clip.fps] or [_UNKNOWN_RATE])
    rate = min(_TIMECODE_RATES, key=lambda standard: abs(standard - usual))
    stream.write(f"TITLE: {_one_line(title)} ({rate:.5g} fps)\nFCM: NON-DROP FRAME\n")
    recorded = 0
    for event, clip in enumerate(clips, 1):
        first, length = clip.frames(rate)
        times = " ".join(_timecode(at, rate) for at in (first, first + length, recorded, recorded + length))
        recorded += length
        # Editors find the media by this name, so it is the file's and not the shot's.
        name = Path(clip.path).name if clip.path else clip.video
        stream.write(f"\n{event:03d}  AX       V     C        {times}\n* FROM CLIP NAME: {_one_line(name)}\n")
        if clip.path:
            stream.write(f"* FROM CLIP: {_one_line(clip.path)}\n")
        stream.write(f"* COMMENT: {_one_line(clip.shot)}\n")


def _one_line(text: str) -> str:
    return " ".join(text.splitlines())


def _timecode(frame: int, rate: float) -> str:
    seconds, frames = divmod(frame, round(rate))
    return f"{seconds // 3600:02d}:{seconds // 60 % 60:02d}:{seconds % 60:02d}:{frames:02d}"


def write_otio(stream: TextIO, clips: Sequence[Clip], title: str) -> None:
    """An OpenTimelineIO timeline of one video track, each clip at its own video's rate."""
    from opentimelineio import core, opentime, schema

    track = schema.Track(name="V1")
    for clip in clips:
        rate = clip.fps or _UNKNOWN_RATE
        media = schema.MissingReference(name=clip.video)
        if clip.path:
            media = schema.ExternalReference(Path(clip.path).absolute().as_uri())
        track.append(
            schema.Clip(
                name=clip.shot,
                media_reference=media,
                source_range=opentime.TimeRange(*(opentime.RationalTime(n, rate) for n in clip.frames(rate))),
                metadata={"ssgdb": {"video": clip.video, "score": clip.score, "words": clip.words}},
            )
        )
    stream.write(core.serialize_json_to_string(schema.Timeline(title, [track])) + "\n")


def write_trecvid(stream: TextIO, run: Mapping[str, Mapping[str, float]], tag: str) -> None:
    """A fully automatic run in the XML of TRECVID's instance search task. No search times are claimed."""
    root = ElementTree.Element("videoSearchResults")
    about = {"pType": "F", "pid": tag, "priority": "1", "condition": "NO", "exampleSet": "A", "desc": tag}
    results = ElementTree.SubElement(root, "videoSearchRunResult", about)
    for topic, scores in run.items():
        result = ElementTree.SubElement(
            results, "videoSearchTopicResult", tNum=topic, elapsedTime="0", searcherId=tag
        )
        for rank, shot in enumerate(ranked(scores), 1):
            ElementTree.SubElement(result, "item", seqNum=str(rank), shotId=shot)
    ElementTree.indent(root)
    stream.write(f'<!DOCTYPE videoSearchResults SYSTEM "{_TRECVID_DTD}">\n')
    stream.write(ElementTree.tostring(root, "us-ascii").decode() + "\n")
