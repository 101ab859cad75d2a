import json

import pytest

from ssgdb.api import InputError, Word
from ssgdb.formats.subtitles import read_words, words_of_cues

DIALOGUE = "How did we end up here? This place is horrible. Smells like balls."


def said(words):
    return " ".join(word.text for word in words)


@pytest.mark.parametrize(
    "text",
    [
        "1\n00:00:01,000 --> 00:00:02,000\nab cd\n\n2\n00:01:00,500 --> 00:01:01,500 X1:4\n<i>42</i>\n",
        "1\n0:0:1,0 -> 0:0:2\nab\ncd\n2\n00:01:00:500 --> 00:01:01:500\n\n42\n\n3\n0:02:00 --> 0:02:01\n",
        "WEBVTT\n\nSTYLE\n::cue {}\n\nintro\n00:01.000 --> 00:02.000 align:left\n<v Al>ab cd\n\n"
        "NOTE no\nwords\n\nthe end\n01:00.500 --> 01:01.500\n42",
        "0:00:01.000,0:00:02.000\nab cd\n\n0:01:00.500,0:01:01.500\n42\n",
        "[Script Info]\n[Events]\nDialogue: 0,0:01:00.50,0:01:01.50,,,0,0,0,,{\\p1}m 0 0 l 9 9{\\p0}42\n"
        "Comment: 0,0:00:01.00,0:00:02.00,,,0,0,0,,no\n"
        "Dialogue: 0,0:00:01.00,0:00:02.00,,,0,0,0,,ab\\N{no}cd",
        '<tt xmlns="http://www.w3.org/ns/ttml" xmlns:p="p" p:frameRate="50" p:tickRate="10"><body>'
        '<p begin="10t" dur="1000ms">ab<br/>c<span>d</span></p>'
        '<div begin="1m"><p begin="00:00:00:25" end="1.5s">42<metadata>no</metadata></p></div></body></tt>',
        ";; made up\nx A 1 0.5 ab 0.9\nx A * * <ALT_BEGIN>\nx A 1.5 0.5 cd\nx A * * <ALT>\nx A 1.5 0.5 no\n"
        "x A * * <ALT_END>\nx A 3 1 %HESITATION\nx A 4 1 <unk>\nx B 60.5 1 42 0.9 lex\n",
        '{"segments": [{"start": 1, "end": 2, "text": " ab cd"}, {"start": 60, "end": 62, "text": "42", '
        '"words": [{"word": " [soft", "start": 60}, {"word": " music]"}, {"word": "42", "start": 60.5, '
        '"end": 61.5}]}]}',
        '{"transcription": [{"offsets": {"from": 1000, "to": 2000}, "text": "ab cd"}, '
        '{"offsets": {"from": 60500, "to": 61500}, "text": "42"}]}',
    ],
)
def test_every_format_gives_the_same_timed_words(saved, text):
    assert read_words(saved(text)) == [Word("ab", 1, 1.5), Word("cd", 1.5, 2), Word("42", 60.5, 61.5)]


@pytest.mark.parametrize(
    ("text", "spoken"),
    [
        ('{\\an8}<font color="red">Go,&nbsp;then</font> &amp; win', "Go, then & win"),
        ("- [door slams] Who?\n-MAN 2: (off\nscreen) Me!", "Who? Me!"),
        (">> Speaker 1: at 7:35 *sighs*\n♪ la la ♪", "at 7:35 la la"),
        ("Listen: it was -5", "Listen: it was -5"),
        ("Tu viens ?", "Tu viens?"),
        ("cafe\u0301\x00", "café"),
        ("<ruby>東京<rt>とうきょう</rt></ruby>へ行く。（拍手）はい、そう", "東京へ行く。 はい、 そう"),
    ],
)
def test_only_spoken_words_are_kept(text, spoken):
    assert said(words_of_cues([(0, 1, text)])) == spoken


def test_a_name_that_keeps_opening_lines_is_a_speaker():
    assert said(words_of_cues([(0, 1, "Anna Li: Yes."), (2, 3, "Anna Li: No.")])) == "Yes. No."


def test_inline_times_are_the_words_own():
    words = words_of_cues([(10, 14, "a<00:00:10.200><c> b</c> <00:13.000>c")])
    assert words == [Word("a", 10, 10.2), Word("b", 10.2, 13), Word("c", 13, 14)]


@pytest.mark.parametrize(
    ("texts", "spoken"),
    [
        (["one two", "one two\nthree", "three", "three\nfour"], "one two three four"),
        (["one", "one two", "one two three"], "one two three"),
        (["<u>a</u> b c d", "a <u>b</u> c d"], "a b c d"),
        (["No!", "No!", "Stop."], "No! No! Stop."),
    ],
)
def test_rolling_captions_count_once_and_repeated_speech_twice(texts, spoken):
    assert said(words_of_cues([(at, at + 1, text) for at, text in enumerate(texts)])) == spoken


def test_single_characters_of_unspaced_text_join_up_to_a_pause(saved):
    words = [
        {"word": word, "start": at, "end": at + 1}
        for word, at in zip("東京へ行く", (0, 1, 2, 5, 6), strict=True)
    ]
    assert read_words(saved(json.dumps({"words": words}))) == [Word("東京へ", 0, 3), Word("行く", 5, 7)]


def test_a_ctm_of_several_recordings_needs_one_named(saved):
    path = saved("a 1 0 1 one\nb 1 0 1 two\n")
    assert said(read_words(path, recording="b")) == "two"
    with pytest.raises(InputError, match=r"2 recordings, 'a, b'.*--recording"):
        read_words(path, recording="c")


@pytest.mark.parametrize("text", ["", "WEBVTT", "<tt/>", '{"segments": []}', "[Script Info]\n", ";; none"])
def test_a_file_without_cues_has_no_words(saved, text):
    assert read_words(saved(text)) == []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Dear diary,\nnothing.", "no cues found"),
        ("1\n00:00:01,000 --> soon\nhi", "line 2: 'soon' is not a time"),
        ("1\nO0:00:01,000 --> 00:00:02,000\nhi", "line 2: can't read the times"),
        ("<html></html>", "not TTML"),
        ('<tt><body><p begin="soon">hi</p></body></tt>', "can't read the time 'soon'"),
        ('{"title": "a video"}', "is this Whisper's JSON"),
    ],
)
def test_other_files_are_refused_with_the_cause(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_words(saved(text))


@pytest.mark.parametrize(
    ("name", "opening"),
    [
        ("subtitles/bom-utf-16-le.srt", "About 2 months ago I found myself on the"),
        (
            "subtitles/comments.vtt",
            "Ta en kopp varmt te. Det är inte varmt. Har en kopp te. Det smakar som te. Ta",
        ),
        ("subtitles/cue_tags.vtt", "When the moon hits your eye Like a big-a pizza pie That's amore"),
        ("subtitles/example-in-breaklines.ttml", "First line Second line Third line"),
        ("subtitles/example-in-carriage-return.srt", "Did one of the last stories strike you as more"),
        ("subtitles/example-in-non-utf8.srt", DIALOGUE),
        ("subtitles/example-in.ssa", DIALOGUE),
        ("subtitles/missing-sequence-in.srt", DIALOGUE),
        ("subtitles/example-in-styled.srt", "'The time is 7:35.' Test with"),
        ("subtitles/sample.sbv", "Caption text #1 Caption text #2"),
        ("subtitles/using_identifiers.vtt", "Caption text #1 Caption text #2 Caption text #3 Caption"),
        ("subtitles/youtube_dl.vtt", "yeah what this will happen is I'm telling"),
        ("subtitles/youtube_rolling.vtt", "when I started working on embedded systems over 10 years ago the"),
        ("transcripts/gloria.mp3.words.json", "Hello. How are you?"),
        ("transcripts/accurate_japanese.mp3.words.json", "いきます ニュースタブでの"),
        ("transcripts/lvc_hypc.ctm", "THEY PRIDE ABOUT"),
    ],
)
def test_files_from_other_programs(data, name, opening):
    words = read_words(data / "formats" / name, recording="2347")
    assert said(words).startswith(opening)
    assert said(words).count(opening) == 1
    assert all(0 <= word.start <= word.end for word in words)
