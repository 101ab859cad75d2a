import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest

from ssgdb.api import UsageError
from ssgdb.media.sound import sound
from ssgdb_speech import transcribe, voices, whisper
from ssgdb_speech.terms import count

RATE = voices.RATE


@pytest.fixture(scope="module")
def narration(data):
    """13 seconds about the Webb telescope, with hardly a pause."""
    return np.concatenate(list(sound(data / "awkward" / "two_video_two_movtext.mp4")))


@pytest.fixture
def no_model(monkeypatch):
    monkeypatch.setattr(whisper, "_model", lambda *_: pytest.fail("the model was loaded"))


def silence(seconds):
    return np.zeros(int(seconds * RATE), np.float32)


def test_words_have_their_times_in_the_sound_track_across_pauses(narration):
    # The first hearing straddles two blocks of the voice detector; both share one window of the model.
    words = list(transcribe([silence(114), narration, silence(200), narration]))
    first, second = [word for word in words if word.text.startswith("NASA")]
    assert 114 + 6 < first.start < first.end < 114 + 12
    assert second.start - first.start == pytest.approx(200 + len(narration) / RATE, abs=0.3)
    heard = count(word.text for word in words)
    assert all(heard[term] == 2 for term in count(["optical", "telescope", "clean", "rooms", "Maryland"]))
    assert [word.start for word in words] == sorted(word.start for word in words)


def test_an_unknown_language_is_named(narration):
    with pytest.raises(UsageError, match="no language 'english'"):
        list(transcribe([narration], language="english"))


def test_silence_noise_and_chords_give_no_words_and_need_no_model(no_model):
    time = np.arange(5 * RATE) / RATE
    chord = sum(np.sin(2 * np.pi * pitch * time) for pitch in (262, 330, 392)) * np.exp(-time % 1) / 9
    noise = np.random.default_rng(0).normal(0, 0.1, 5 * RATE)
    assert list(transcribe([silence(5), chord.astype(np.float32), noise.astype(np.float32)])) == []
    assert list(transcribe([])) == []


def test_film_music_and_effects_give_no_words(data, no_model):
    assert list(transcribe(sound(data / "films" / "tears_of_steel_battle.webm"))) == []


def segment(text, no_speech=0.1, compression=1.5):
    word = SimpleNamespace(word=text, start=0.0, end=0.5)
    return SimpleNamespace(
        words=[word], no_speech_prob=no_speech, avg_logprob=-0.2, compression_ratio=compression
    )


@pytest.mark.parametrize(("no_speech", "expected"), [(0.1, ["mended"]), (0.8, [])])
def test_a_loop_is_decoded_again_if_it_is_speech_and_dropped_if_not(monkeypatch, no_speech, expected):
    attempts = iter([[segment("loop", no_speech, compression=13)], [segment(" mended")]])
    monkeypatch.setattr(whisper, "_listen", lambda *_, **__: next(attempts))
    assert [word.text for word in whisper._words(None, [voices.Utterance(0, silence(1))], "")] == expected


def test_pieces_of_one_word_are_joined_and_no_vowel_sign_is_left_alone():
    texts = [" head", "-snarlers", " กิน", "ข้าว", "ผ", "ัด", "ไหม"]
    pieces = [SimpleNamespace(word=text, start=at * 0.4, end=at * 0.4 + 0.4) for at, text in enumerate(texts)]
    words = whisper._joined(SimpleNamespace(words=pieces))
    assert [(word.text, word.start) for word in words] == [
        ("head-snarlers", 0),
        ("กินข้าวผัด", 0.8),
        ("ไหม", pytest.approx(2.4)),
    ]


def test_unbroken_speech_is_covered_once_by_windows_that_fit_the_model(narration):
    talk = np.tile(narration[RATE:-RATE], 12)
    windows = list(voices.windows(np.array_split(talk, 7)))
    assert all(sum(len(each.samples) for each in window) <= voices.WINDOW for window in windows)
    times_heard = np.zeros(len(talk))
    for each in (each for window in windows for each in window):
        assert np.array_equal(each.samples, talk[each.start : each.start + len(each.samples)])
        times_heard[each.start : each.start + len(each.samples)] += 1
    assert times_heard.max() == 1 and times_heard.mean() > 0.98


def test_three_hours_of_sound_are_never_held_at_once(narration):
    def track():
        yield narration
        yield from (silence(10) for _ in range(3 * 360))

    tracemalloc.start()
    try:
        assert len(list(voices.windows(track()))) == 1
        assert tracemalloc.get_traced_memory()[1] < 80e6  # the track is 690 MB
    finally:
        tracemalloc.stop()
