"""From captions and recognisers' tokens to the words that were spoken, each with its time."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import TypeAlias

import numpy as np

from ssgdb.api import Word
from ssgdb.formats.numbers import seconds
from ssgdb.formats.text import UNSTORABLE

Cue: TypeAlias = tuple[float, float, str]
"""Start, end and text, with any inline HTML, WebVTT or ASS markup still in it."""

_HIDDEN = re.compile(
    r"\{[^{}]*\\p[1-9][^{}]*\}[^{]*"  # an ASS drawing
    r"|\{(?:\\|[a-zA-Z]:)[^{}]*\}"  # ASS and MicroDVD styles
    r"|<r[tp]>[^<]*"  # the reading aid over a ruby
    r"|</?[a-zA-Z][^<>]*>|<!--[^<>]*-->"
    "|[\u200b\u200e\u200f\u202a-\u202e\u2066-\u2069\ufeff]"
)
_TIME_TAG = re.compile(r"<((?:\d{1,3}:)?\d\d:[0-5]\d\.\d{1,3})>")
_STAMP = re.compile("\x01([^\x01\x02]*)\x02")
"""A time tag while the text around it is cleaned."""
_SOUND = re.compile(
    r"\[[^\[\]]*\]|\([^()]*\)|（[^（）]*）|【[^【】]*】|［[^［］]*］|(?<!\S)\*\w[^*\n]*\*|[♩♪♫♬]"
)
_TURN = re.compile(r"^(?:\s|[-‐–—](?!\d)|>>+)+")
_LABEL = re.compile(r"([^\W\d_][\w.'’-]*(?: [\w.'’#-]+){0,2}) ?(?::(?!\S)|：)")
_TOKEN = re.compile(r"[^\s、。，！？]+[、。，！？」』]*")
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff]")
_CLOSING = re.compile(r"[.,?!:;»…、。，！？」』]+")
_SPOKEN = re.compile(r"[^\W_]|[&%+=$€£]")
_ADJOINING = 0.15
"""Seconds between two captions, or two tokens, within which one continues the other."""
_LONG_CAPTION = 4


@dataclass
class _Caption:
    """`stamps` pairs a count of characters, spaces left out, with the time at which the next is spoken."""

    start: float
    end: float
    tokens: list[str]
    line_starts: list[int]
    stamps: list[tuple[int, float]]


def words_of_cues(cues: Sequence[Cue]) -> list[Word]:
    """The spoken words in order of time: at their own times where the cue has them, else spread over it."""
    plain = [
        (start, max(start, end), _lines(text)) for start, end, text in sorted(cues, key=lambda cue: cue[0])
    ]
    labels = Counter(label[1] for *_, lines in plain for line in lines if (label := _LABEL.match(line)))
    speakers = {label for label, times in labels.items() if _is_speaker(label, times)}
    captions = [each for start, end, lines in plain if (each := _caption(start, end, lines, speakers)).tokens]
    carried = [0, *(_carried(before, after) for before, after in pairwise(captions))][: len(captions)]
    # A line said twice is told from a caption that scrolls by how often the file carries text over.
    rolling = 5 * sum(0 < n < len(each.tokens) for n, each in zip(carried, captions, strict=True)) >= len(
        captions
    )
    kept: list[tuple[_Caption, int]] = []
    for caption, repeated in zip(captions, carried, strict=True):
        if rolling or not kept:
            kept.append((caption, repeated))
            continue
        last = kept[-1][0]
        still_shown = repeated >= _LONG_CAPTION or caption.start < last.end - _ADJOINING
        if caption.tokens == last.tokens and still_shown:
            last.end = max(last.end, caption.end)
        else:
            kept.append((caption, 0))
    return _in_order(word for caption, repeated in kept for word in _spread(caption, repeated))


def _clean(text: str) -> str:
    return unicodedata.normalize("NFC", UNSTORABLE.sub("", text))


def _lines(text: str) -> list[str]:
    text = re.sub(r"\\[Nn]|(?i:<br\s*/?>)", "\n", _clean(text)).replace("\\h", " ")
    text = _TIME_TAG.sub(lambda tag: f"\x01{seconds(tag[1])}\x02", _HIDDEN.sub("", text))
    text = re.sub(r"&#?\w{1,10};", lambda entity: _clean(html.unescape(entity[0])), text)
    return [_TURN.sub("", line) for line in _SOUND.sub(" ", _HIDDEN.sub("", text)).splitlines()]


def _is_speaker(label: str, times: int) -> bool:
    """`MAN:` and `Speaker 2:` name a speaker; `Anna:` does if it recurs, since `Listen:` looks the same."""
    named = all(not part[0].islower() for part in label.split())
    return label.isupper() or (named and (times > 1 or label[-1].isdigit()))


def _caption(start: float, end: float, lines: Sequence[str], speakers: set[str]) -> _Caption:
    caption = _Caption(start, end, [], [], [])
    characters = 0
    for line in lines:
        if (label := _LABEL.match(line)) and label[1] in speakers:
            line = line[label.end() :]
        parts = _STAMP.split(line)
        tokens = _TOKEN.findall("".join(parts[::2]))
        before = accumulate(len("".join(part.split())) for part in parts[::2])
        caption.stamps += [
            (characters + at, float(time)) for at, time in zip(before, parts[1::2], strict=False)
        ]
        caption.line_starts.append(len(caption.tokens))
        caption.tokens += tokens
        characters += sum(map(len, tokens))
    return caption


def _carried(before: _Caption, after: _Caption) -> int:
    """How many of a caption's first tokens are the last lines of the one before."""
    if after.start - before.end > _ADJOINING:
        return 0
    tails = (before.tokens[start:] for start in before.line_starts[-8:])
    return next((len(tail) for tail in tails if tail == after.tokens[: len(tail)]), 0)


def _spread(caption: _Caption, repeated: int) -> list[Word]:
    bounds = [0, *accumulate(map(len, caption.tokens))][repeated:]
    known = {bounds[0]: caption.start, bounds[-1]: caption.end}
    known |= {at: time for at, time in caption.stamps if bounds[0] <= at <= bounds[-1]}
    places = sorted(known)
    times = np.maximum.accumulate(np.clip([known[at] for at in places], caption.start, caption.end))
    spans = pairwise(np.interp(bounds, places, times).round(3).tolist())
    return _spoken(Word(token, *span) for token, span in zip(caption.tokens[repeated:], spans, strict=True))


def _spoken(tokens: Iterable[Word]) -> list[Word]:
    """Without dashes and ornaments, and with punctuation that stood apart joined to its word."""
    words: list[Word] = []
    for token in tokens:
        if _SPOKEN.search(token.text):
            words.append(token)
        elif words and _CLOSING.fullmatch(token.text):
            words[-1] = Word(words[-1].text + token.text, words[-1].start, words[-1].end)
    return words


def words_of_tokens(tokens: Sequence[Word]) -> list[Word]:
    """A recogniser's timed tokens as words: noises go, and pieces of unspaced text join up to a pause."""
    joined = "\x01".join(_HIDDEN.sub("", _clean(token.text)) for token in tokens)
    texts = _SOUND.sub(lambda sound: "\x01" * sound[0].count("\x01"), joined).split("\x01")
    pieces: list[Word] = []
    for token, text in zip(tokens, texts, strict=False):
        last = pieces[-1] if pieces else Word("", 0, 0)
        unspaced = _UNSPACED.match(last.text[-1:]) and _UNSPACED.match(text)
        if unspaced and last.start <= token.start <= last.end + _ADJOINING:
            pieces[-1] = Word(last.text + text, last.start, max(last.end, token.end))
        else:
            pieces.append(Word(text, token.start, max(token.start, token.end)))
    return _in_order(_spoken(Word(" ".join(each.text.split()), each.start, each.end) for each in pieces))


def _in_order(words: Iterable[Word]) -> list[Word]:
    return sorted(words, key=lambda word: word.start)
