"""Shot boundaries from a file: our CSV, PySceneDetect's, and TRECVID's master shot references."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from statistics import median_low

from ssgdb.api import Span, UsageError
from ssgdb.api.values import Transition
from ssgdb.formats.numbers import DecimalMark, seconds, whole
from ssgdb.formats.tables import SHOT_HEADINGS, Block, Layout, read_table
from ssgdb.formats.text import MAX_TEXT_BYTES, problem, shown

_IN_SECONDS = ("timeseconds", "", "s", "seconds", "sec", "time", "times", "timecode")
_LAYOUT = Layout(
    "the columns video,shot,start,end, a PySceneDetect scene list or a TRECVID shot reference",
    {
        "video": ("video", "videoname", "videoid", "file", "filename"),
        "shot": (*SHOT_HEADINGS, "shotnumber", "scenenumber", "scene"),
        "name": ("name",),
        "start": [f"start{unit}" for unit in _IN_SECONDS],
        "end": [f"end{unit}" for unit in _IN_SECONDS],
        "start frame": ("startframe", "firstframe"),
        "end frame": ("endframe", "lastframe"),
        "transition": ("transition",),
    },
    [("start", "end"), ("video", "shot", "start", "end"), ("video", "shot", "start", "end", "transition")],
)
_TRANSITIONS: dict[str, Transition] = {
    **dict.fromkeys(("", "first", "cut"), "cut"),
    **dict.fromkeys(("gradual", "dissolve", "fade", "wipe"), "gradual"),
}
MAX_NAME = 300
_ROUNDING = 0.05
"""Seconds by which a shot may run into the next, and is then trimmed."""
_LONGEST_FRAME = 0.21
_TRECVID_FRAME = 1 / 25


@dataclass(frozen=True)
class _Row:
    line: int
    span: Span


def video_hint(path: Path) -> str:
    """The video that a list which names none is likely to be for: `bbb` for `bbb-Scenes.csv`."""
    stem = Path(path.name.removesuffix(".gz")).stem
    return re.sub(r"(?i)(?<=.)(-scenes(-.*)?|[._-](msb|shots))$", "", stem)


def _no_rate(video: str | None) -> float:
    raise UsageError("the shot list has only frame numbers, so the video's frame rate is needed")


def read_shots(
    path: Path, encoding: str | None = None, fps: Callable[[str | None], float] = _no_rate
) -> dict[str | None, list[Span]]:
    """Each video's shots in order of time, under its name as written, or None if the layout names none.

    `fps(video)` is called only for a list that has nothing but frame numbers.
    """
    blocks = list(read_table(path, encoding, _LAYOUT, MAX_TEXT_BYTES))
    if not blocks:
        raise problem(path, None, f"no shots found; expected {_LAYOUT.expects}")
    first = blocks[0]
    bare_pairs = not first.header and "video" not in first
    in_frames = ("start frame" in first and "start" not in first) or (
        bare_pairs and all(map(_whole_ends, blocks))
    )
    videos: dict[str | None, list[_Row]] = {}
    for block in blocks:
        for video, row in _rows(block, in_frames):
            videos.setdefault(video, []).append(row)
    *others, (last, rows) = videos.items()
    if others and len(rows) == 1 and last in ("Total", "TOTAL", "Sum", "Grand Total"):
        raise problem(
            path, rows[0].line, f"{shown(last)} looks like a row of totals; delete it, or move it up"
        )
    # TRECVID's tables give the time of a shot's last frame, where ours give that of the next shot's first.
    to_last_frame = "end frame" in first or (not first.header and ":" in first.cells("end")[0])
    shots = {}
    for video, rows in videos.items():
        rows.sort(key=lambda row: (row.span.start, row.span.end))
        gap = median_low([b.span.start - a.span.end for a, b in pairwise(rows)] or [float("nan")])
        if in_frames and bare_pairs and gap == 0:
            raise problem(path, None, "seconds or frames? Add the header start,end or start frame,end frame")
        if in_frames:
            rows = _retimed(rows, 0 if gap == 0 else 1, fps(video))
        elif to_last_frame and len(rows) == 1 and rows[0].span.name and not first.header:
            rows = _retimed(rows, _TRECVID_FRAME, 1)
        elif to_last_frame and 0 < gap < _LONGEST_FRAME:
            rows = _retimed(rows, gap, 1)
        unnumbered = [row for row in rows if row.span.number is None]
        if 0 < len(unnumbered) < len(rows):
            found = f"shot {shown(unnumbered[0].span.name)} has no number, as the video's others do"
            raise problem(path, unnumbered[0].line, f"{found}; give it one, and put names in a column 'name'")
        _refuse_twins(path, "number", [(row.line, row.span.number) for row in rows])
        shots[video] = _checked(path, rows)
    _refuse_twins(path, "name", [(row.line, row.span.name) for rows in videos.values() for row in rows])
    return shots


def _whole_ends(block: Block) -> bool:
    return ":" not in block.cells("end")[0] and all(end.is_integer() for end in block.values("end", seconds))


def _rows(block: Block, in_frames: bool) -> list[tuple[str | None, _Row]]:
    count = len(block.lines)
    unit = " frame" if in_frames and block.header else ""
    starts, ends = (block.values(edge + unit, whole if in_frames else seconds) for edge in ("start", "end"))
    videos: Sequence[str | None] = block.text("video") if "video" in block else [None] * count
    labels = block.text("shot") if "shot" in block else [""] * count
    names = block.text("name", optional=True) if "name" in block else [""] * count
    kinds: list[Transition] = ["cut"] * count
    if "transition" in block:
        kinds = block.values("transition", _transition)
    rows = []
    for row, (video, label) in enumerate(zip(videos, labels, strict=True)):
        numbered = re.fullmatch(r"(\d{1,9})(?:[.,]0+)?", label.removeprefix(f"{video}:"))
        number = int(numbered[1]) if numbered else None
        name = names[row] or ("" if numbered else label)
        if len(name.split()) > 1 or re.fullmatch(r"[-+\d.,]+", name):
            raise block.problem(
                row, f"shot {shown(name)} is neither a number from 0 nor a name without spaces"
            )
        if max(len(name), len(video or "")) > MAX_NAME:
            raise block.problem(row, f"a name is over the limit of {MAX_NAME} characters; shorten it")
        own = None if name in ("", f"{video}:{number}") else name
        rows.append((video, _Row(block.lines[row], Span(starts[row], ends[row], kinds[row], number, own))))
    return rows


def _transition(text: str, mark: DecimalMark) -> Transition:
    if (kind := _TRANSITIONS.get(text.strip(' "').lower())) is None:
        raise ValueError("is not one of first, cut and gradual")
    return kind


def _retimed(rows: list[_Row], frame: float, rate: float) -> list[_Row]:
    if not 0 < rate < float("inf"):
        raise UsageError(f"the frame rate must be above 0, not {rate}")
    times = [(round(row.span.start / rate, 6), round((row.span.end + frame) / rate, 6)) for row in rows]
    return [
        _Row(row.line, replace(row.span, start=start, end=end))
        for row, (start, end) in zip(rows, times, strict=True)
    ]


def _refuse_twins(path: Path, what: str, labels: Sequence[tuple[int, object]]) -> None:
    seen: dict[object, int] = {}
    for line, label in labels:
        if label is not None and seen.setdefault(label, line) != line:
            message = f"shot {what} {shown(label)} is also on line {seen[label]}; give each shot its own"
            raise problem(path, line, message)


def _checked(path: Path, rows: list[_Row]) -> list[Span]:
    spans: list[Span] = []
    for index, row in enumerate(rows):
        span = row.span
        if not 0 <= span.start < span.end:
            message = f"the shot runs from {span.start:g} to {span.end:g} s; it must end after it starts"
            raise problem(path, row.line, message)
        if spans and span.start < spans[-1].end:
            if span.start < spans[-1].end - _ROUNDING or span.start == spans[-1].start:
                other = f"the one on line {rows[index - 1].line} ends at {spans[-1].end:g} s"
                raise problem(
                    path, row.line, f"the shot starts at {span.start:g} s, but {other}; mend either"
                )
            spans[-1] = replace(spans[-1], end=span.start)
        spans.append(span if spans else replace(span, transition="first"))
    return spans
