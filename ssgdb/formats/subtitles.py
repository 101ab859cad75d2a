"""Spoken words from subtitles and transcripts. The format is told by the content, not by the file's name."""

import re
import warnings
from pathlib import Path
from xml.etree.ElementTree import Element

from ssgdb.api import Word
from ssgdb.formats.cues import Cue, words_of_cues
from ssgdb.formats.numbers import MAX_SECONDS, number, seconds
from ssgdb.formats.text import parse_json, parse_xml, problem, read_text, shown
from ssgdb.formats.transcripts import ctm_words, is_ctm, whisper_words

__all__ = ["SUBTITLE_SUFFIXES", "read_words", "words_of_cues"]

SUBTITLE_SUFFIXES = (".srt", ".vtt", ".ass", ".ssa", ".ttml", ".dfxp", ".sbv")
"""Files beside a video that are taken for its subtitles. JSON and CTM are read only when named."""

_ARROW = re.compile(r"\s*(-?\d[\d:.,]*)\s*(?:-+|[–—]) ?>\s*(\S*).*")
_SBV = re.compile(r"\s*(\d+:\d\d:\d\d\.\d+),(\d+:\d\d:\d\d\.\d+)\s*")
_VTT_BLOCK = re.compile(r"(NOTE|STYLE|REGION)(\s|$)")


def read_words(path: Path, encoding: str | None = None, recording: str | None = None) -> list[Word]:
    """The words of an SRT, WebVTT, SSA/ASS, TTML, SBV, CTM or Whisper JSON file, in order of time.

    `recording` picks one from a CTM file that holds several.
    """
    text = read_text(path, encoding)
    head = text.lstrip()[:4096]
    if re.search(r"(?im)^\[(script info|events)\]", head):
        return words_of_cues(_ssa_cues(path, text))
    if head.startswith("<"):
        return words_of_cues(_ttml_cues(path, parse_xml(path, text)))
    if re.match(r'\{\s*["}]|\[\s*[{\]]', head):
        return whisper_words(path, parse_json(path, text))
    is_vtt = head.upper().startswith("WEBVTT")
    if (cues := _timed_blocks(path, text, is_vtt)) or is_vtt or not head:
        return words_of_cues(cues)
    if is_ctm(text):
        return ctm_words(path, text, recording)
    raise problem(path, None, "no cues found; is this SRT, WebVTT, SSA, TTML, SBV, CTM or Whisper JSON?")


def _timed_blocks(path: Path, text: str, is_vtt: bool) -> list[Cue]:
    """SRT, WebVTT and SBV: a line of two times and then text, with perhaps a number or name before it."""
    blocks: list[tuple[float, float, list[str]]] = []
    for index, line in enumerate(text.split("\n"), 1):
        timing = _ARROW.fullmatch(line) or _SBV.fullmatch(line)
        if timing and ":" in timing[1]:
            if blocks:
                _drop_identifier(blocks[-1][2], is_vtt)
            start, end = (_cue_time(path, index, time) for time in timing.groups())
            blocks.append((start, end, []))
        elif "-->" in line and re.search(r"\d:\d", line):
            raise problem(
                path, index, f"can't read the times {shown(line)}; write 00:01:02,500 --> 00:01:04,000"
            )
        elif blocks:
            blocks[-1][2].append(line)
    return [(start, end, _payload(lines, is_vtt)) for start, end, lines in blocks]


def _cue_time(path: Path, line: int, text: str) -> float:
    """A cue that was shifted to before the start begins at 0. Some tools put a colon before milliseconds."""
    try:
        return 0.0 if text.startswith("-") else seconds(re.sub(r":(\d{3})$", r".\1", text))
    except ValueError as error:
        raise problem(path, line, f"{shown(text)} {error}") from None


def _drop_identifier(lines: list[str], is_vtt: bool) -> None:
    """Take the next cue's number or name off the end of this cue's lines."""
    filled = [index for index, line in enumerate(lines) if line.strip()]
    if not filled:
        return
    last = filled[-1]
    touches = last == len(lines) - 1
    apart = last > 0 and not lines[last - 1].strip()
    if lines[last].strip("\ufeff \t").isdecimal():
        is_identifier = touches or (apart and len(filled) > 1)
    else:
        is_identifier = is_vtt and touches and apart and (len(filled) > 1 or not lines[last - 1])
    if is_identifier:
        del lines[last:]


def _payload(lines: list[str], is_vtt: bool) -> str:
    first, *others = re.split(r"\n\s*\n", "\n".join(["", *lines]))
    return "\n".join([first, *(each for each in others if not (is_vtt and _VTT_BLOCK.match(each)))])


def _ssa_cues(path: Path, text: str) -> list[Cue]:
    import pysubs2

    try:
        with warnings.catch_warnings(action="ignore"):
            # Styles are left out: they hold no words, and a bad one would stop the parser.
            events = "\n".join(re.findall(r"(?m)^[ \t]*Dialogue:.*", text))
            script = pysubs2.SSAFile.from_string(f"[Events]\n{events}", format_="ass")
    except (ValueError, IndexError, pysubs2.Pysubs2Error) as error:
        raise problem(path, None, f"a Dialogue line can't be read: {shown(str(error))}; mend it") from None
    # In this format anything in braces is hidden, comments as well as styles.
    return [
        (_bounded(event.start), _bounded(event.end), re.sub(r"\{[^\\{}]*\}", "", event.text))
        for event in script
    ]


def _bounded(milliseconds: int) -> float:
    return min(max(milliseconds, 0), MAX_SECONDS * 1000) / 1000


def _ttml_cues(path: Path, root: Element) -> list[Cue]:
    if root.tag != "tt":
        raise problem(path, None, f"this XML is {shown(root.tag)}, not TTML; convert it to SRT or WebVTT")
    try:
        return _timed_elements(root, root, 0.0, None)
    except (ValueError, ZeroDivisionError) as error:
        raise problem(path, None, f"{error}; mend the TTML") from None
    except RecursionError:
        raise problem(path, None, "the TTML nests too deeply") from None


def _timed_elements(root: Element, element: Element, origin: float, until: float | None) -> list[Cue]:
    """An element's times count from its parent's start. A paragraph with no end may have timed spans."""
    start = origin + _ttml_time(root, element.get("begin", "0s"))
    if "end" in element.attrib:
        until = origin + _ttml_time(root, element.attrib["end"])
    elif "dur" in element.attrib:
        until = start + _ttml_time(root, element.attrib["dur"])
    timed_inside = any("begin" in child.attrib for child in element)
    own_text = any(text and text.strip() for text in [element.text, *(child.tail for child in element)])
    if element.tag in ("p", "span") and (own_text or not timed_inside):
        return [(start, start if until is None else until, _ttml_text(element))]
    cues: list[Cue] = []
    for child in element:
        if child.tag in ("body", "div", "p", "span"):
            in_turn = cues and element.get("timecontainer") == "seq"
            cues += _timed_elements(root, child, cues[-1][1] if in_turn else start, until)
    return cues


def _ttml_text(element: Element) -> str:
    if element.tag == "br":
        return "\n"
    if element.tag not in ("p", "span") or element.get("ruby") in ("text", "textContainer"):
        return ""
    parts = [re.sub(r"\s+", " ", element.text or "")]
    for child in element:
        parts += [_ttml_text(child), re.sub(r"\s+", " ", child.tail or "")]
    return "".join(parts)


def _ttml_time(root: Element, text: str) -> float:
    try:
        over, under = map(number, root.get("frameratemultiplier", "1 1").split())
        frame = under / over / number(root.get("framerate", "30"))
        if counted := re.fullmatch(r"(\d+:\d\d:\d\d):(\d+)(?:\.\d+)?", text):
            return seconds(str(seconds(counted[1]) + number(counted[2]) * frame))
        if offset := re.fullmatch(r"([\d.]+)(h|ms|m|f|t)", text):
            units = {"h": 3600, "m": 60, "ms": 0.001, "f": frame, "t": 1 / number(root.get("tickrate", "1"))}
            return seconds(str(number(offset[1]) * units[offset[2]]))
        return seconds(text)
    except ValueError:
        raise ValueError(f"can't read the time {shown(text)}") from None
