"""Speech recognition: Whisper, run by faster-whisper on the stretches where there is a voice."""

from collections.abc import Iterable, Iterator
from itertools import filterfalse
from unicodedata import category

import numpy as np
from faster_whisper import WhisperModel
from faster_whisper.transcribe import Segment

from ssgdb.api import Array, UsageError, Word, offsets, progress, threads
from ssgdb.api.models import Model, converted, once
from ssgdb_speech.convert import convert
from ssgdb_speech.voices import RATE, Utterance, windows

_TOKENIZER = {"tokenizer.json": "27fc476bfe7f17299480be2273fc0608e4d5a99aba2ab5dec5374b4482d1a566"}
MODELS = {
    "base": Model(
        "openai/whisper-base",
        "e37978b90ca9030d5170a5c07aadb050351a65bb",
        {
            "config.json": "a153c53883a6799b6f056b4a8d1a515c9926d03994682ba88a7616618d7da0c1",
            "generation_config.json": "444b3f636d2fff89dd9ecf549e2a085b61f7ff0fa0246d4628bac6a3b8cc9ba4",
            "model.safetensors": "07cadb9f25677c8d50df603e66a98fbd842cce45047139baeb16e6219a1e807b",
            **_TOKENIZER,
        },
    ),
    "small": Model(
        "openai/whisper-small",
        "973afd24965f72e36ca33b3055d56a652f456b4d",
        {
            "config.json": "e6a2b489da1b5aed65a8eb8d1e7466fa867ad5643a8bc138ba708bd56b2875c4",
            "generation_config.json": "71565b8ef50d0bf7a1193ed4bbed195b94e70c18894d81bba2f1233dcec3ab53",
            "model.safetensors": "1d7734884874f1a1513ed9aa760a4f8e97aaa02fd6d93a3a85d27b2ae9ca596b",
            **_TOKENIZER,
        },
    ),
}


@once
def _model(size: str) -> WhisperModel:
    folder = converted(MODELS[size], "ct2-int8-1", convert)
    return WhisperModel(str(folder), device="cpu", compute_type="int8", cpu_threads=threads())


def _listen(model: WhisperModel, samples: Array, language: str, no_repeats_of: int = 0) -> list[Segment]:
    """Beam search alone: the usual retries sample at random, and the same sound must give the same words.

    Each window stands by itself, since a mistake that is passed on as a prompt tends to repeat. With
    `multilingual`, each one's language is read off the encoder's output, and the one named is not used.
    """
    segments, _ = model.transcribe(
        samples,
        language=language or "en",
        multilingual=not language,
        temperature=0,
        no_repeat_ngram_size=no_repeats_of,
        condition_on_previous_text=False,
        word_timestamps=True,
    )
    return list(segments)


def _looping(segment: Segment) -> bool:
    """The decoder stuck on a phrase. The usual bound of 2.4 also catches a sentence that is said twice."""
    return segment.compression_ratio > 5


def _invented(segment: Segment) -> bool:
    """The voice detector lets some music through. Whisper then doubts that it is speech, and falters."""
    return segment.no_speech_prob > 0.6 and (segment.avg_logprob < -0.6 or _looping(segment))


def _joined(segment: Segment) -> list[Word]:
    """Whisper cuts at hyphens, and at every token of scripts without spaces, even before a vowel sign.

    What it wrote as one is put together again, in runs short enough to belong to one shot.
    """
    words: list[Word] = []
    for piece in segment.words:
        follows = words and piece.word[:1].strip()
        if follows and (piece.end - words[-1].start < 1.5 or category(piece.word[0]).startswith("M")):
            words[-1] = Word(words[-1].text + piece.word, words[-1].start, piece.end)
        elif piece.word.strip():
            words.append(Word(piece.word.strip(), piece.start, piece.end))
    return words


def _words(model: WhisperModel, window: list[Utterance], language: str) -> Iterator[Word]:
    samples = np.concatenate([utterance.samples for utterance in window])
    segments = _listen(model, samples, language)
    if any(_looping(segment) and not _invented(segment) for segment in segments):
        segments = _listen(model, samples, language, no_repeats_of=5)
    bounds = offsets([len(utterance.samples) for utterance in window]) / RATE
    for segment in filterfalse(_invented, segments):
        for word in _joined(segment):
            at = int(np.searchsorted(bounds[1:-1], (word.start + word.end) / 2))
            start, end = (
                np.clip([word.start, word.end], *bounds[at : at + 2]) - bounds[at] + window[at].start / RATE
            )
            yield Word(word.text, round(float(start), 2), round(float(end), 2))


def recognise(sound: Iterable[Array], size: str, language: str) -> Iterator[Word]:
    """The model is loaded when the first voice is heard, so music and silence never need it."""
    for window in windows(sound):
        model = _model(size)
        if language not in ("", *model.supported_languages):
            raise UsageError(f"whisper knows no language {language!r}; give a code such as en, de or zh")
        yield from _words(model, window, language)
        progress()
