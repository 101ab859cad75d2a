"""`ssgdb plugin new`: a package with a working graph builder, from the files in `template/`."""

import re
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path
from string import Template

from ssgdb.api.errors import UsageError
from ssgdb.api.registry import RESERVED, installed

# What a graph, a distribution and, with _ for -, a module may all be called.
_NAME = re.compile(r"[a-zA-Z]([\w-]{0,48}[a-zA-Z0-9])?", re.ASCII)


def scaffold(folder: Path) -> None:
    """Write the package into a new or empty folder. The plugin and its graph take the folder's name."""
    name = folder.resolve().name
    if not _NAME.fullmatch(name):
        raise UsageError(f"{name!r} can't name a plugin: use up to 50 of a-z, 0-9, _ and -, as in my_graph")
    module = "ssgdb_" + name.lower().replace("-", "_").removeprefix("ssgdb_")
    registry = installed()
    if name in {*RESERVED, *registry.builders, *registry.plugins, *registry.problems} or find_spec(module):
        raise UsageError(f"the name {name!r} is taken; see `ssgdb plugin list`, and pick another")
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UsageError(f"{folder} is there already; pick another name, or move it away")
    for template, path in {
        "pyproject.toml.in": folder / "pyproject.toml",
        "plugin.py.in": folder / module / "__init__.py",
        "test.py.in": folder / "tests" / f"test_{module}.py",
    }.items():
        text = (files("ssgdb.api") / "template" / template).read_text("utf-8")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(Template(text).substitute(name=name, module=module), "utf-8")
