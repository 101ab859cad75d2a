from pathlib import Path

import pytest

from ssgdb.api import InputError, Span, UsageError
from ssgdb.formats.shot_lists import read_shots, video_hint

HEADER = "video,shot,start,end\n"


def test_our_layout_is_sorted_and_keeps_numbers_names_and_gaps(saved):
    text = (
        "video,shot,start,end,transition,name\n"
        "a,7,2.5,0:04.5,Dissolve,finale\nb b,1,0,1,,\na,1.0,0.5,2,first,a:1\n"
    )
    assert read_shots(saved(text)) == {
        "a": [Span(0.5, 2, "first", 1), Span(2.5, 4.5, "gradual", 7, "finale")],
        "b b": [Span(0, 1, "first", 1)],
    }


def test_an_overlap_from_rounding_is_trimmed(saved):
    assert read_shots(saved(HEADER + "a,1,0,1.001\na,2,1,2\n"))["a"][0].end == 1


@pytest.mark.parametrize(
    "text",
    [
        "0,24\n25,25\n26,49\n",
        "0.0;24.0\n25.0;25.0\n26.0;49.0\n",
        "clip.mp4\nstartframe endframe\n0 24\n25 25\n26 49\n",
        "start frame,end frame\n0,25\n25,26\n26,50\n",
        "startframe\tstarttime\tendframe\tendtime\n0\t0\t24\t0.96\n25\t1\t25\t1\n26\t1.04\t49\t1.96\n",
        "0,1\n1,1.04\n1.04,2\n",
        "v.mp4  shot1_1  00:00:00.0  00:00:00.96\nv.mp4  shot1_2  00:00:01.0  00:00:01.0\n"
        "v.mp4  shot1_3  00:00:01.04  00:00:01.96\n",
    ],
)
def test_frames_and_inclusive_ends_become_touching_times(saved, text):
    (spans,) = read_shots(saved(text), fps=lambda video: 25).values()
    assert [(span.start, span.end) for span in spans] == [(0, 1), (1, 1.04), (1.04, 2)]


def test_frames_need_a_rate(saved):
    with pytest.raises(UsageError, match="frame rate"):
        read_shots(saved("0,24\n25,49\n"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEADER, "no shots found"),
        (HEADER + "a,1,2,2\n", "line 2: the shot runs from 2 to 2"),
        (HEADER + "a,1,-1,2\n", "line 2: start '-1' is not a time"),
        (HEADER + "a,1,0,2\na,2,1,3\n", "line 3: .*line 2 ends at 2"),
        (HEADER + "a,1,0,1\na,1,1,2\n", "line 3: shot number 1 is also on line 2"),
        (HEADER + "a,x,0,1\nb,x,1,2\n", "line 3: shot name 'x' is also on line 2"),
        (HEADER + "a,1.5,0,1\n", "line 2: shot '1.5' is neither"),
        (HEADER + "a,1,0,1\nTotal,1,0,1\n", "line 3: 'Total' looks like a row of totals"),
        (HEADER + "a,2,0,1\na,x,1,2\n", "line 3: shot 'x' has no number"),
        pytest.param(HEADER + "a" * 301 + ",1,0,1\n", "line 2: a name is over the limit", id="long"),
        ("video,shot,start\na,1,0\n", "no end column"),
        ("0,10\n10,25\n", "seconds or frames"),
    ],
)
def test_a_bad_list_is_refused_with_the_line(saved, text, message):
    with pytest.raises(InputError, match=message):
        read_shots(saved(text))


def test_the_file_name_hints_at_the_video():
    names = ["ep.1-Scenes.csv", "ep.1-Scenes-skip-cuts.csv", "ep.1_msb.csv.gz", "ep.1.msb"]
    assert {video_hint(Path(name)) for name in names} == {"ep.1"}


def test_lists_from_other_programs(data):
    folder = data / "formats/shots"
    scenes = read_shots(folder / "bbb-Scenes.csv")
    assert scenes == read_shots(folder / "bbb-Scenes-skip-cuts.csv")
    assert (len(scenes[None]), scenes[None][1]) == (9, Span(6.317, 10.183, "cut", 2))
    frames = read_shots(folder / "iacc3_39238_msb.csv", fps=lambda video: 25)[None]
    assert (frames[1], frames[-1].end) == (Span(34 / 25, 69 / 25), 13440 / 25)
    table = read_shots(folder / "ins_master_shot_reference.first20.txt")["5089967890246158488.mp4"]
    assert (table[1], table[-1].end) == (Span(1.28, 2.84, name="shot6_2"), 77.48)
    assert sum(map(len, read_shots(data / "news/shots.csv").values())) == 16_435
