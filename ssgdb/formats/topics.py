"""Topics to search for: JSON, TRECVID's XML, or a plain list."""

import io
import os
import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from ssgdb.formats.numbers import number, seconds
from ssgdb.formats.runs import TOPIC_HEADINGS
from ssgdb.formats.tables import Layout, parse_table
from ssgdb.formats.text import UNSTORABLE, parse_json, parse_xml, problem, read_text, shown

_TABLE = Layout(
    "the columns id,text",
    {"id": ("id", *TOPIC_HEADINGS, "num", "number"), "text": ("text", "query", "description", "title")},
    [("id", "text")],
)
_NUMBERED = re.compile(r'"?([A-Za-z_-]{0,8}\d+)"?(?:\s*[,;|]\s*|[.:)]?\s+)(.+)')
_REQUEST = re.compile(r"(?i)^find shots (?:of|with|that show|showing) ")


@dataclass(frozen=True)
class TopicExample:
    """A picture file, a time in a video, or a shot. Where a topic gives several, each is the same picture.

    `video` is as written, perhaps with its suffix. `box` is x, y, width and height in the source's pixels.
    """

    image: Path | None = None
    video: str | None = None
    time: float | None = None
    shot: str | None = None
    box: tuple[float, float, float, float] | None = None
    mask: Path | None = None


@dataclass(frozen=True)
class Topic:
    id: str
    text: str = ""
    examples: list[TopicExample] = field(default_factory=list)


def read_topics(path: Path, images: Path | None = None, encoding: str | None = None) -> list[Topic]:
    """Pictures are looked for in `images`, or else beside the file. None is opened, and none fetched."""
    text = read_text(path, encoding)
    folder = images or path.parent
    if text.lstrip().startswith("<") or path.suffix.lower() == ".xml":
        entries = [_xml_entry(each) for each in parse_xml(path, text).iter() if each.tag.endswith("topic")]
    elif text.lstrip().startswith(("[", "{")) or path.suffix.lower() == ".json":
        document = parse_json(path, text)
        entries = document.get("topics", [document]) if isinstance(document, dict) else document
    else:
        entries = _listed(path, text)
    if not entries or not isinstance(entries, list):
        raise problem(path, None, "no topics found; expected JSON, TRECVID XML or lines of 'id text'")
    topics = []
    for position, entry in enumerate(entries, 1):
        try:
            topics.append(_topic(entry, position, folder))
        except ValueError as error:
            name = entry.get("id", position) if isinstance(entry, dict) else position
            raise problem(path, None, f"topic {shown(name)}: {error}") from None
    name, times = Counter(topic.id for topic in topics).most_common(1)[0]
    if times > 1:
        raise problem(path, None, f"{times} topics have the id {shown(name)}; give each its own")
    return topics


def _listed(path: Path, text: str) -> list[dict[str, str]]:
    """A table with a header; or lines that all start with an id; or bare lines, numbered from 1."""
    numbered = enumerate((line.strip(" \t,;\xa0") for line in text.split("\n")), 1)
    lines = [(index, line) for index, line in numbered if line and not line.startswith(("#", "```"))]
    headings = (_TABLE.positions(re.split(r"[,;|\t]", line)) for _, line in lines[:20])
    if any(len(set(found.values())) == 2 for found in headings) or (lines and "\t" in lines[0][1]):
        blocks = parse_table(path, io.StringIO(text), _TABLE)
        pairs = [pair for block in blocks for pair in zip(block.ids("id"), block.text("text"), strict=True)]
        return [{"id": name, "text": words} for name, words in pairs]
    found = [_NUMBERED.fullmatch(line) for _, line in lines]
    if 2 * sum(map(bool, found)) <= len(found):
        if lines and lines[0][1].lower() in _TABLE.headings["text"]:
            del lines[0]
        for index, line in lines:
            if line.isdecimal():
                raise problem(path, index, f"topic {shown(line)} has no text; write it after the id")
        return [{"text": line} for _, line in lines]
    entries = []
    for (index, line), match in zip(lines, found, strict=True):
        if match is None:
            raise problem(path, index, f"{shown(line)} is not 'id text' as the others are; add an id, or a #")
        # Quotes round the text are a spreadsheet's after a separator, and a phrase's after a space.
        quoted = re.fullmatch(r'"?\w+"?\s*[,;|]\s*"(?:[^"]|"")*"', line)
        entries.append({"id": match[1], "text": match[2][1:-1].replace('""', '"') if quoted else match[2]})
    return entries


def _xml_entry(topic: Element) -> dict[str, Any]:
    described = [each.get("text", each.text or "") for each in topic.iter("textdescription")]
    named = [topic.attrib[key] for key in ("text", "person", "action", "location") if key in topic.attrib]
    examples: list[dict[str, Any]] = []
    for each in topic.iter():
        if each.tag == "imageexample":
            examples.append({"image": each.get("src"), "mask": each.get("mask"), "shot": each.get("shotid")})
        elif each.tag == "videoexample":
            examples.append({"video": each.get("src"), "time": each.get("start"), "stop": each.get("stop")})
    text = _REQUEST.sub("", " ".join(described + named).strip())
    return {"id": topic.get("num", ""), "text": text, "examples": examples}


def _topic(entry: Any, position: int, folder: Path) -> Topic:
    fields = _fields({"text": entry} if isinstance(entry, str) else entry)
    name, text = _text(fields, "id", str(position)), " ".join(_text(fields, "text", "").split())
    examples = fields.get("examples", [])
    if len(name.split()) != 1:
        raise ValueError("its id must be one word, since a run's fields are parted by spaces")
    if not isinstance(examples, list):
        raise ValueError(f"examples must be a list, not {shown(examples)}")
    if not (text or examples):
        raise ValueError("it has no text and no examples; give it either")
    return Topic(name, text, [_example(_fields(each), folder) for each in examples])


def _fields(entry: Any) -> dict[str, Any]:
    if not isinstance(entry, dict):
        raise ValueError(f"expected an object with named fields, not {shown(entry)}")
    return {key.strip().lower(): value for key, value in entry.items() if value is not None}


def _text(fields: dict[str, Any], key: str, default: str = "") -> str:
    value = fields.get(key, default)
    if not isinstance(value, str | int | float) or UNSTORABLE.search(str(value)):
        raise ValueError(f"{key} must be plain text, not {shown(value)}")
    # A file's name must stay as it is on disk.
    return (
        str(value).strip() if key in ("image", "mask") else unicodedata.normalize("NFC", str(value).strip())
    )


def _example(fields: dict[str, Any], folder: Path) -> TopicExample:
    image, mask, video, shot = (_text(fields, key) for key in ("image", "mask", "video", "shot"))
    try:
        # A stretch of video stands for its middle.
        times = [seconds(_text(fields, key)) for key in ("time", "stop") if key in fields]
    except ValueError as error:
        raise ValueError(f"a time in {shown(fields)} {error}") from None
    if not (image or shot or (video and times)):
        raise ValueError(f"the example {shown(fields)} needs an image, a shot, or a video and a time")
    return TopicExample(
        _local(image, folder) if image else None,
        video or None,
        round(sum(times) / len(times), 6) if times else None,
        shot or None,
        parse_box(fields["box"]) if "box" in fields else None,
        _local(mask, folder) if mask else None,
    )


def parse_box(box: Any) -> tuple[float, float, float, float]:
    """From four numbers or from `x,y,w,h`. Raises ValueError."""
    try:
        x, y, width, height = (
            number(str(each)) for each in (box.split(",") if isinstance(box, str) else box)
        )
    except (TypeError, ValueError):
        raise ValueError(f"the box {shown(box)} must be four numbers: x, y, width, height") from None
    if width <= 0 or height <= 0:
        raise ValueError(f"the box {shown(box)} is empty; its last two numbers are width and height")
    return x, y, width, height


def _local(address: str, folder: Path) -> Path:
    """A web address stands for the file of its last part's name, percent-encoded on disk or not."""
    if not re.match(r"(?i)(https?|ftp)://", address):
        return folder / address.replace("\\", "/")
    encoded = re.split(r"[?#]", address)[0].rpartition("/")[2]
    return folder / (encoded if os.path.isfile(folder / encoded) else PureWindowsPath(unquote(encoded)).name)  # noqa: PTH113
