"""Runs the tutorial from the code blocks of its page, with real pip, in a virtual environment of its own."""

import os
import re
import site
import subprocess
import sysconfig
import venv
from pathlib import Path

from tests.conftest import environment_of

ROOT = Path(__file__).parents[2]


def blocks():
    page = (ROOT / "docs" / "plugins.md").read_text("utf-8").partition("## Hook reference")[0]
    return re.findall(r"^```(sh|python)\n(.*?)^```", page, re.MULTILINE | re.DOTALL)


def environment_beside_this_one(folder):
    """What is installed here can be imported there, and what is installed there stays there."""
    venv.create(folder, symlinks=True)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    lines = [f"import site; site.addsitedir({path!r})\n" for path in site.getsitepackages()]
    (packages / "outer.pth").write_text("".join(lines))
    (folder / "bin" / "ssgdb").write_text('#!/bin/sh\nexec python -P -m ssgdb "$@"\n')
    (folder / "bin" / "ssgdb").chmod(0o755)
    # pip reads the first the wrong way round: 0 builds with the backend that is already installed.
    offline = {"PIP_NO_BUILD_ISOLATION": "0", "PIP_NO_INDEX": "1", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
    return os.environ | offline | {"PATH": f"{folder / 'bin'}{os.pathsep}{os.environ['PATH']}"}


def sources(folder):
    paths = (path for path in folder.rglob("*") if path.suffix in (".py", ".toml"))
    return {path.relative_to(folder): path.read_text("utf-8") for path in paths}


def test_the_tutorial_builds_its_graphs_without_the_videos_and_they_outlive_the_plugin(collection, tmp_path):
    environment = environment_beside_this_one(tmp_path / "venv") | environment_of(collection)

    def shell(script):
        done = subprocess.run(
            ["sh", "-ec", script], cwd=tmp_path, env=environment, text=True, capture_output=True
        )
        assert done.returncode == 0, script + done.stdout + done.stderr
        return done.stdout

    (_, demo), *steps = blocks()
    shell(demo)
    for video in collection.videos():
        video.path.unlink()
    listed, weights = [], set()
    for language, code in steps:
        if language == "python":
            path, _, source = code.partition("\n")
            (tmp_path / path.removeprefix("# ")).write_text(source, "utf-8")
            continue
        printed = shell(code)
        if "ssgdb neighbours" in code:
            listed.append(printed)
        if "ssgdb build" in code:
            weights.add(collection.edges("palette")[1].weight.tobytes())

    assert "sailing:3" in listed[0] and "holiday_album:3" in listed[1]  # the other shots of the boat
    assert len(weights) == 3, "the new version and the new parameter must each rebuild the graph"
    assert sources(tmp_path / "palette") == sources(ROOT / "plugins" / "example")
    shell("python -m pip uninstall -y ssgdb_palette && ssgdb build speech")
    assert shell("ssgdb neighbours sailing:1 --graph palette_everywhere") == listed[1]
