import csv
import json
import os
import subprocess
import sys

import pytest

from ssgdb.api.check import sample_graph
from tests.conftest import environment_of
from tests.media.clips import write_clip

HOOK = "from ssgdb import api\nssgdb_steps = api.hookimpl(lambda: [api.Builder({!r}, lambda shots: {})])\n"
STRANGERS = {
    "unloadable": "import a_library_that_is_missing",
    "clashing": HOOK.format("timeline", "api.Edges.join()"),
    "heavy": HOOK.format("too_heavy", "api.Edges([0], [1], [7.0])"),
    "sound": HOOK.format("first_two", "api.Edges([0], [1], [0.5])"),
}


def step(rows, kind, name):
    return next(row for row in rows if (row["kind"], row["name"]) == (kind, name))


def test_list_shows_typed_parameters_with_the_values_that_were_set(cli):
    assert cli("plugin", "set", "speech", "k=7").returncode == 0
    assert cli("plugin", "set", "whisper", "language=de", "size=small").returncode == 0
    rows = json.loads(cli("plugin", "list", "--format", "json").stdout)
    assert step(rows, "builder", "speech")["parameters"]["k"] == {
        "type": "int from 1 to 5000",
        "default": 50,
        "value": 7,
    }
    assert step(rows, "transcriber", "whisper")["parameters"]["language"]["value"] == "de"
    assert step(rows, "extractor", "terms")["features"] == {"terms": "sparse per shot"}
    assert "size=small (one of base, small)" in cli("plugin", "list").stdout
    assert len(list(csv.DictReader(cli("plugin", "list", "--format", "csv").stdout.splitlines()))) == len(
        rows
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("speech", "k=0"), "expected int from 1 to 5000"),
        (("whisper", "sise=small"), "it has size, language"),
        (("wisper", "size=small"), "wisper"),
        (("speech", "k"), "NAME=VALUE"),
    ],
)
def test_a_bad_setting_is_refused(cli, arguments, message):
    done = cli("plugin", "set", *arguments)
    assert done.returncode == 2 and message in done.stderr


def test_a_new_plugin_is_short_links_the_right_shots_and_asks_pip_for_nothing(cli, tmp_path, monkeypatch):
    assert cli("plugin", "new", tmp_path / "My-graph").returncode == 0
    assert len((tmp_path / "My-graph/ssgdb_my_graph/__init__.py").read_text().splitlines()) < 20
    assert "dependencies = []" in (tmp_path / "My-graph/pyproject.toml").read_text()
    monkeypatch.setattr(sys, "path", sys.path.copy())
    checked = cli("plugin", "check", tmp_path / "My-graph")
    assert checked.returncode == 0 and "builder:My-graph  ok" in checked.stdout
    edges = sample_graph("ssgdb_my_graph", "My-graph", k=1)
    assert {(0, 3), (1, 5)} <= set(zip(edges.src, edges.dst, strict=True))


@pytest.mark.parametrize("name", ["my graph", "9lives", 'a"b', "café", "timeline", "auto", "visual", "kept"])
def test_new_refuses_a_name_that_would_not_work_and_overwrites_nothing(cli, tmp_path, name):
    (tmp_path / "kept").mkdir()
    (tmp_path / "kept" / "pyproject.toml").write_text("mine")
    done = cli("plugin", "new", tmp_path / name)
    assert done.returncode == 2 and "error" in done.stderr
    assert [path.read_text() for path in tmp_path.rglob("*.*")] == ["mine"]


def test_broken_plugins_are_named_and_break_nothing_else(collection, tmp_path):
    for name, source in STRANGERS.items():
        (tmp_path / f"{name}.py").write_text(source)
        (info := tmp_path / f"{name}-1.dist-info").mkdir()
        (info / "METADATA").write_text(f"Name: {name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[ssgdb]\n{name} = {name}\n")

    def ssgdb(*arguments):
        environment = os.environ | environment_of(collection) | {"PYTHONPATH": str(tmp_path)}
        command = [sys.executable, "-m", "ssgdb", *arguments]
        return subprocess.run(command, env=environment, text=True, capture_output=True)

    listed = ssgdb("plugin", "list").stdout
    assert "unloadable is not loaded: ModuleNotFoundError: No module named 'a_library" in listed
    assert "clashing is not loaded: the builder name 'timeline' is taken by ssgdb_visual" in listed

    checked = ssgdb("plugin", "check", "heavy")
    assert checked.returncode == 1 and "weight 7 has a weight outside (0, 1]" in checked.stdout

    clip = write_clip(tmp_path / "clip.mp4", [1, 2])
    built = ssgdb("ingest", clip, "--only", "too_heavy,first_two,timeline", "--jobs", "1")
    assert built.returncode == 1 and "Traceback" not in built.stderr
    assert "too_heavy failed on clip: bad edges" in built.stderr and "unloadable" in built.stderr
    edges = {graph.name: graph.edges for graph in collection.graphs()}
    assert (edges["too_heavy"], edges["first_two"], edges["timeline"]) == (0, 1, 2)
