import csv
import io
from functools import partial

import av
import numpy as np
import opentimelineio as otio
import pytest

from ssgdb.formats.runs import read_run
from tests.conftest import run_command
from tests.media.clips import write_clip


@pytest.fixture(scope="module")
def films(new_collection, tmp_path_factory):
    """`my_film` has three shots of a second, with words in the second; `lost` has no file."""
    folder = tmp_path_factory.mktemp("films")
    write_clip(folder / "my film.mp4", [1, 2, 3])
    (folder / "my film.srt").write_text("1\n00:00:01,100 --> 00:00:01,900\nzebra\n")
    (folder / "lost.csv").write_text("video,shot,start,end\nlost,../1,0,2\n")
    with new_collection() as collection:
        collection.ingest(folder, only="speech", jobs=1).raise_failures()
        collection.import_shots(folder / "lost.csv")
        yield collection


@pytest.fixture
def export(films, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "run").write_text("7 Q0 my_film:1 2 0.5 t\n7 Q0 my_film:3 1 0.9 t\n8 Q0 my_film:2 1 1 t\n")
    return partial(run_command, films, "export")


def rows(result, *columns):
    assert result.returncode == 0, result.stderr
    return [[row[column] for column in columns] for row in csv.DictReader(io.StringIO(result.stdout))]


def test_a_videos_shots_as_csv(export):
    assert rows(export("my_film", "--top", 2), "shot", "start", "words") == [
        ["my_film:1", "0.0", ""],
        ["my_film:2", "1.0", "zebra"],
    ]


def test_search_results_directly_or_from_a_file(export, films, tmp_path):
    direct = rows(export("--search", "zebra"), "shot", "score")
    assert direct[0][0] == "my_film:2"
    (tmp_path / "hits.csv").write_text(run_command(films, "search", "zebra", "--format", "csv").stdout)
    assert rows(export("--run", "hits.csv"), "shot", "score") == direct


def test_a_group_in_its_own_order(export, films):
    films.workspace.create_group("best", ["my_film:3", "my_film:1"])
    assert rows(export("--group", "best"), "shot") == [["my_film:3"], ["my_film:1"]]


def test_a_run_keeps_its_topics_and_order(export, tmp_path):
    assert rows(export("--run", "run", "--top", 1), "topic", "shot") == [
        ["7", "my_film:3"],
        ["8", "my_film:2"],
    ]
    export("--run", "run", "-o", "run.xml")
    assert read_run(tmp_path / "run.xml") == {"7": {"my_film:3": 1, "my_film:1": 0.5}, "8": {"my_film:2": 1}}


@pytest.mark.parametrize(("name", "options"), [("cut.otio", {}), ("cut.EDL", {"rate": 25})])
def test_a_topic_as_a_timeline(export, name, options):
    export("--run", "run", "--topic", 7, "-o", name)
    clips = otio.adapters.read_from_file(name, **options).find_clips()
    assert [(clip.source_range.start_time.value, clip.duration().value) for clip in clips] == [
        (50, 25),
        (0, 25),
    ]


def test_clips_hold_their_shots_and_one_without_a_file_stops_no_other(export, films, tmp_path):
    result = export("--shot", "../1", "--shot", "my_film:2", "-o", "cuts")
    assert result.returncode == 1
    assert "../1: lost has no file" in result.stderr
    (clip,) = (tmp_path / "cuts").iterdir()
    assert clip.name == "0002_my_film_2.mp4"
    with av.open(clip) as cut, av.open(films.videos("my_film")[0].path) as whole:
        frames, source = (
            np.array([f.to_ndarray(format="rgb24") for f in each.decode(video=0)], float)
            for each in (cut, whole)
        )
    assert np.abs(frames - source[25:50]).mean() < 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((), "give one of"),
        (("my_film", "--run", "run"), "give one of"),
        (("my_film", "-o", "film.mp4"), "or give --format"),
        (("my_film", "--format", "clips"), "need a folder"),
        (("--run", "run", "-o", "a.edl"), "--topic 7"),
        (("--run", "run", "--topic", "9"), "has no topic 9"),
        (("--shot", "my_film:9", "-o", "a.csv"), "no shot is named my_film:9"),
    ],
)
def test_wrong_usage_is_explained_and_writes_nothing(export, tmp_path, arguments, message):
    result = export(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["run"]
