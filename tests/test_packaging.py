"""An installed copy works without the checkout."""

import os
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def built(project, target, folder):
    command = [sys.executable, "-m", "hatchling", "build", "--target", target, "--directory", folder]
    subprocess.run(command, cwd=project, check=True, capture_output=True)
    return next(folder.iterdir())


def test_a_wheel_made_from_the_source_archive_sets_up_a_database_and_builds_a_graph(tmp_path):
    with tarfile.open(built(ROOT, "sdist", tmp_path / "sdist")) as archive:
        archive.extractall(tmp_path / "source", filter="data")
    with zipfile.ZipFile(built(next((tmp_path / "source").iterdir()), "wheel", tmp_path / "wheel")) as wheel:
        wheel.extractall(tmp_path / "site")
        assert "ssgdb/web/static/index.html" in wheel.namelist()
        assert not [name for name in wheel.namelist() if "__pycache__" in name]
    (tmp_path / "shots.csv").write_text("video,shot,start,end\na,1,0,1\na,2,1,2\n")
    script = """
import ssgdb, ssgdb_visual
with ssgdb.connect(home="home") as collection:
    collection.import_shots("shots.csv")
    collection.build("timeline").raise_failures()
    print(ssgdb.__file__, ssgdb_visual.__file__, collection.neighbours("a:1")[0].shot)
"""
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site"), "SSGDB_DATABASE_URL": ""}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    core, plugin, neighbour = done.stdout.split()
    assert core.startswith(str(tmp_path)) and plugin.startswith(str(tmp_path))
    assert neighbour == "a:2"
