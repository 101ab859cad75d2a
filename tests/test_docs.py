"""The manual's examples run, its commands parse and its links lead somewhere.

The plugin tutorial and the SQL cookbook are run beside the code that they describe.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from ssgdb.cli.app import app
from tests.conftest import environment_of, run_command

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
pages = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def blocks(name, language):
    page = (ROOT / name).read_text("utf-8")
    return "\n".join(re.findall(rf"^```{language}\n(.*?)^```", page, re.MULTILINE | re.DOTALL))


@pytest.fixture(scope="module")
def demo(new_collection):
    with new_collection() as collection:
        done = run_command(collection, "demo")
        assert done.returncode == 0, done.stderr
        assert "red car" in done.stdout.splitlines()[1]
        assert [each.videos for each in collection.status().coverage if each.kind == "graph"] == [3] * 9
        yield collection


@pytest.fixture
def run(demo, tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run(*command):
        environment = os.environ | environment_of(demo) | {"PATH": path}
        done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_the_searching_and_evaluation_pages_run(run, tmp_path):
    printed = run("sh", "-exc", blocks("docs/searching.md", "sh"))
    assert re.search(r"^mood +sailing:1", printed, re.MULTILINE)
    run("ssgdb", "db", "check")
    (tmp_path / "topics.json").write_text('[{"id": "1", "text": "a red car"}]')
    run("sh", "-exc", blocks("docs/evaluation.md", "sh"))
    assert float(run(sys.executable, "-c", blocks("docs/evaluation.md", "python")).split()[0]) > 0


def test_the_python_examples_run(run):
    for page in ("README.md", "docs/python.md"):
        assert "road_trip:1" in run(sys.executable, "-c", blocks(page, "python"))


@pages
def test_every_command_in_a_code_block_parses(page):
    root = typer.main.get_command(app)
    for line in re.findall(
        r"^ *(?:\.venv/bin/)?ssgdb ((?:.*\\\n)*.*)", page.read_text("utf-8"), re.MULTILINE
    ):
        if re.search(r"\[|\.\.\.| \| |`", line):
            continue  # A synopsis, or prose.
        words = shlex.split(re.split(r" [>|&]", line.replace("\\\n", " "))[0], comments=True)
        if words[0] in ("--db", "--home"):
            words = words[2:]
        command, context = root, root.context_class(root)
        while hasattr(command, "commands") and words and (inner := command.get_command(context, words[0])):
            command, words = inner, words[1:]
        if command is not root or line.startswith("-"):
            command.make_context(line, words)
        else:
            assert line.rstrip().endswith((".", ",")) or len(words) > 8, f"no such command: ssgdb {line}"


@pages
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_the_papers_page_names_files_that_exist():
    for row in re.findall(
        r"^\| \d.*?\| (`.*?) \|", (ROOT / "docs" / "papers.md").read_text("utf-8"), re.MULTILINE
    ):
        folder = ROOT
        for name in re.findall(r"`(.*?)`", row):
            path = ROOT / name if "/" in name else folder / name
            assert path.exists(), name
            folder = path.parent
