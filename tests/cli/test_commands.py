import json
import os
import subprocess
import sys

import pytest
from PIL import Image

from tests.conftest import environment_of
from tests.media.clips import write_clip
from tests.sketches import add_graph, add_shots, all_edges, write_srt

pytestmark = pytest.mark.usefixtures("inline")


@pytest.fixture
def indexed(cli, tmp_path):
    write_srt(tmp_path / "ep 1.srt", [(1.1, 1.9, "=SUM(A1) whale \x9b2J")])
    done = cli("ingest", write_clip(tmp_path / "ep 1.mp4", [1, 2, 1]), "--only", "speech,avgkf")
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert "Added 1 video with 3 shots" in done.stderr


def test_shots_as_csv_can_be_imported_elsewhere(indexed, cli, new_collection, tmp_path):
    listed = cli("shots", "--format", "csv").stdout
    assert listed.startswith("video,shot,start,end,transition,")
    assert ",=SUM" not in listed
    (tmp_path / "listed.csv").write_text(listed)
    with new_collection() as other:
        other.import_shots(tmp_path / "listed.csv")
        assert [(shot.name, shot.start) for shot in other.shots()] == [(f"ep_1:{n + 1}", n) for n in range(3)]


def test_search_shows_file_time_and_words_and_draws_a_sheet(indexed, cli, tmp_path):
    table = cli(
        "search", "whale", "--method", "speech", "--sheet", tmp_path / "sheet.png", "--explain"
    ).stdout
    assert "Graph weights" in table
    assert all(part in table.splitlines()[3] for part in ("ep_1:2", "0:01.", "ep 1.mp4", "whale"))
    assert "\x9b" not in table
    assert Image.open(tmp_path / "sheet.png").width > 300
    best = json.loads(cli("search", "whale", "--explain", "--format", "json").stdout)[0]
    assert best["reason"]["own"] + sum(p["added"] for p in best["reason"]["graphs"]) == pytest.approx(
        best["score"]
    )


@pytest.mark.parametrize("command", ["videos", "shots", "status", "graph list", "neighbours ep_1:1"])
def test_whatever_lists_takes_a_format(indexed, cli, command):
    printed = {form: cli(*command.split(), "--format", form).stdout for form in ("table", "json", "csv")}
    assert json.loads(printed["json"])
    header = printed["csv"].splitlines()[0].split(",")
    assert header in [line.split() for line in printed["table"].splitlines()]


def test_remove_says_what_would_go_and_asks(indexed, cli, collection):
    for answer in ("", "n\n"):
        refused = cli("remove", "ep_1", stdin=answer)
        assert (refused.returncode, len(collection.videos())) == (1, 1)
        assert "3 shots" in refused.stderr
    assert (cli("remove", "ep_1", "--yes").returncode, collection.videos()) == (0, [])


def test_a_graph_is_added_exported_imported_and_dropped(indexed, cli, collection, tmp_path):
    assert cli("graph", "add", "near", "--builder", "avgkf", "--set", "k=1").returncode == 0
    assert cli("graph", "export", "near", tmp_path / "near.csv.gz").returncode == 0
    assert cli("graph", "import", "copy", tmp_path / "near.csv.gz").returncode == 0
    near, copy = ({e[1:]: w for e, w in all_edges(collection).items() if e[0] == g} for g in ("near", "copy"))
    assert ("ep_1:1", "ep_1:3") in near
    assert copy == near
    assert cli("graph", "drop", "copy").returncode == 1
    assert cli("graph", "drop", "copy", "--yes").returncode == 0
    assert "copy" not in cli("graph", "list").stdout


def test_run_and_propagate_print_trec_lines(indexed, cli, collection, tmp_path):
    (tmp_path / "topics.json").write_text('[{"id": "7", "text": "whale"}]')
    assert cli("run", tmp_path / "topics.json", "--method", "speech").stdout.startswith("7 Q0 ep_1:2 1 ")
    add_shots(collection, tmp_path, {"b": 2})
    add_graph(collection, tmp_path, "g", [("b:1", "b:2", 0.5)])
    (tmp_path / "in.run").write_text("7 Q0 b:1 1 4 mine\n")
    lines = cli("propagate", tmp_path / "in.run", "--graph", "g").stdout.splitlines()
    assert [(line.split()[2], float(line.split()[4])) for line in lines] == [("b:1", 4), ("b:2", 1)]


@pytest.mark.parametrize(
    ("command", "code", "message"),
    [
        ("search whale", 1, "collection is empty"),
        ("search --shot a:1 --box 1,2,3", 2, "--box"),
        ("search --at film", 2, "VIDEO@TIME"),
        ("ingest . --only avgfk", 2, "did you mean avgkf"),
        ("ingest nowhere.mp4", 1, "nowhere.mp4: No such file"),
        ("graph add g --builder avgkf --set k=0", 2, "parameter k"),
        ("graph add g --builder knn --set feature=terms", 2, "dense"),
        ("import shots nowhere.csv", 1, "nowhere.csv"),
        ("sql SELEC", 1, "syntax error"),
        ("shots film", 2, "no video is named 'film'"),
    ],
)
def test_a_mistake_gets_a_message_and_an_exit_code(cli, command, code, message):
    done = cli(*command.split())
    assert (done.returncode, done.stdout) == (code, "")
    assert message in done.stderr


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "ssgdb", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert all(name in done.stdout for name in ("ingest", "classifier", "--home"))
    assert not {line.split("|")[-1].strip() for line in done.stderr.splitlines()} & {
        "numpy",
        "sqlalchemy",
        "rich",
    }


def test_home_and_db_may_come_after_the_command(collection, tmp_path):
    add_shots(collection, tmp_path, {"film": 1})
    given = environment_of(collection)
    options = ["--db", given["SSGDB_DATABASE_URL"], f"--home={given['SSGDB_HOME']}"]
    command = [sys.executable, "-m", "ssgdb", "videos", *options]
    done = subprocess.run(
        command, capture_output=True, text=True, env={"PATH": os.environ["PATH"]}, check=True
    )
    assert "film" in done.stdout


def test_sql_as_json_keeps_every_column_and_every_digit(cli):
    printed = cli("sql", "SELECT 1 AS n, sum(9007199254740993::bigint) AS n", "--format", "json").stdout
    assert json.loads(printed) == [{"n": 1, "n_2": 9007199254740993}]
