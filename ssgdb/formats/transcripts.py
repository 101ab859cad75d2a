"""Speech recognisers' output: NIST's CTM, and the JSON of Whisper and its ports."""

import io
import re
from pathlib import Path
from typing import Any

from ssgdb.api import Word
from ssgdb.formats.cues import Cue, words_of_cues, words_of_tokens
from ssgdb.formats.numbers import seconds
from ssgdb.formats.tables import Layout, parse_table
from ssgdb.formats.text import problem, shown

_CTM = Layout(
    "CTM lines of 'recording channel start duration word'",
    {
        "recording": ("recording", "file", "waveform"),
        "start": ("start", "begin"),
        "duration": ("duration", "dur"),
        "word": ("word", "token"),
    },
    [("recording", "channel", "start", "duration", "word")],
    more=True,
    ragged=True,
)


def is_ctm(text: str) -> bool:
    return bool(re.search(r'(?m)^;;|(?:[ \t,;|]+"?\d+[.,]?\d*"?){2}[ \t,;|]+\S', text[:4096]))


def ctm_words(path: Path, text: str, recording: str | None) -> list[Word]:
    """All channels together. Of alternative readings, the first is taken."""
    lines = io.StringIO(re.sub(r'(?m)^[" ]*;;.*', "", text))
    recordings: dict[str, list[Word]] = {}
    passed_over = False
    for block in parse_table(path, lines, _CTM):
        starts, durations = (
            block.values(column, lambda cell, mark: 0.0 if cell.strip() == "*" else seconds(cell, mark))
            for column in ("start", "duration")
        )
        rows = zip(block.text("recording"), starts, durations, block.text("word"), strict=True)
        for name, start, duration, token in rows:
            if token.upper() in ("<ALT_BEGIN>", "<ALT>", "<ALT_END>"):
                passed_over = token.upper() == "<ALT>"
            elif not passed_over and not token.startswith("%"):
                # A backslash escapes, and a number in brackets picks a pronunciation.
                token = re.sub(r"\\(?=.)|\(\d+\)$", "", token)
                recordings.setdefault(name, []).append(Word(token, start, round(start + duration, 6)))
    if len(recordings) <= 1:
        return words_of_tokens(next(iter(recordings.values()), []))
    for name, tokens in recordings.items():
        if recording in (name, Path(name).stem):
            return words_of_tokens(tokens)
    names = shown(", ".join(recordings))
    raise problem(path, None, f"holds {len(recordings)} recordings, {names}; choose one with --recording")


def whisper_words(path: Path, document: Any) -> list[Word]:
    """Reads openai-whisper, its API, faster-whisper, WhisperX, whisper.cpp and transformers' pipeline."""
    segments = document
    if isinstance(document, dict):
        keys = ("words", "segments", "transcription", "chunks")
        lists = [document[key] for key in keys if isinstance(document.get(key), list)]
        segments = next(filter(None, lists), [] if lists else [document])
    tokens: list[Word] = []
    cues: list[Cue] = []
    for segment in segments:
        whole = _timed(path, segment, None)
        if isinstance(parts := segment.get("words"), list) and parts:
            time = whole.start
            for part in parts:
                tokens.append(_timed(path, part, time))
                time = tokens[-1].end
            tokens.append(Word("", time, time))
        elif "word" in segment:
            tokens.append(whole)
        else:
            cues.append((whole.start, whole.end, whole.text))
    return sorted(words_of_tokens(tokens) + words_of_cues(cues), key=lambda word: word.start)


def _timed(path: Path, entry: Any, otherwise: float | None) -> Word:
    """A segment or word. One that the aligner could not place, such as a numeral, is put at `otherwise`."""
    try:
        match entry:
            case {"offsets": {"from": start, "to": end}}:
                start, end = start / 1000, end / 1000
            case {"timestamp": [start, end]}:
                pass
            case _:
                start, end = entry.get("start"), entry.get("end")
        start = otherwise if start is None else start
        text = entry["word"] if "word" in entry else entry["text"]
        return Word("" + text, seconds(str(start)), seconds(str(start if end is None else end)))
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError):
        message = f"{shown(entry)} is not a segment or word with text, start and end; is this Whisper's JSON?"
        raise problem(path, None, message) from None
