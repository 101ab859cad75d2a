"""Holds a plugin to its contract on the sample shots, with no database.

From pytest: `check_plugin("my_plugin")`. From the shell: `ssgdb plugin check my_plugin`.
"""

import importlib
import sys
import tomllib
import traceback
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.metadata import entry_points
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

from ssgdb.api import generic, samples
from ssgdb.api.errors import PluginError, UsageError, cause
from ssgdb.api.hooks import GROUP
from ssgdb.api.memory import video_of
from ssgdb.api.params import resolve
from ssgdb.api.registry import Registry, installed, key
from ssgdb.api.steps import Step
from ssgdb.api.trials import Bench, Trial
from ssgdb.api.values import Edges


@dataclass(frozen=True)
class Finding:
    """How one step did: what it made of the samples, or the first thing that was wrong."""

    step: str
    passed: bool
    detail: str


def check_plugin(plugin: str | ModuleType) -> None:
    """Raise a PluginError that lists the plugin's failing steps, if it has any."""
    failed = [f"{finding.step}: {finding.detail}" for finding in findings(plugin) if not finding.passed]
    if failed:
        raise PluginError("\n".join(failed))


def sample_graph(plugin: str | ModuleType, builder: str, **parameters: object) -> Edges:
    """A builder's edges on the first sample video, for tests of what it should link.

    Of its six shots, 0 and 3 show one place and talk of one boat, 1 and 5 are the same, and 2 is blank.
    """
    registry, _ = _load(plugin)
    catalog, step = Bench(registry).catalog, registry.builders[builder]
    shots = video_of(samples.videos()[samples.ORDINARY], catalog)
    return catalog.build(step, resolve(step, parameters), shots)


def _module_name(plugin: str | ModuleType) -> str:
    if isinstance(plugin, ModuleType):
        return plugin.__name__
    return next((point.module for point in entry_points(group=GROUP, name=plugin)), plugin)


def module_in(folder: Path) -> str:
    """The plugin module of a package that need not be installed. The folder is put on `sys.path`."""
    path = folder / "pyproject.toml"
    try:
        module, *_ = tomllib.loads(path.read_text("utf-8-sig"))["project"]["entry-points"][GROUP].values()
    except (KeyError, ValueError) as error:
        raise UsageError(
            f"{path} names no module under [project.entry-points.{GROUP}]: {cause(error)}"
        ) from None
    sys.path[:0] = [str(folder.resolve()), str(folder.resolve() / "src")]
    return str(module)


def _load(plugin: str | ModuleType) -> tuple[Registry, list[Step]]:
    """The plugin's steps, in a registry with the other installed plugins, whose features it may use."""
    module, points, registry = _module_name(plugin), entry_points(group=GROUP), Registry()
    registry.add("ssgdb", generic)
    for other in installed().plugins:
        if other in points.names and points[other].module != module:
            registry.add(other, points[other].load())
    registry.add(module, plugin if isinstance(plugin, ModuleType) else importlib.import_module(module))
    return registry, registry.plugins[module]


def findings(plugin: str | ModuleType) -> Iterator[Finding]:
    """Try each step of a plugin: a module, a module's name, or a name that `ssgdb plugin list` shows."""
    path = _module_name(plugin)
    if isinstance(plugin, str) and not (path.split(".")[0].isidentifier() and find_spec(path.split(".")[0])):
        known = ", ".join(sorted(entry_points(group=GROUP).names))
        raise UsageError(
            f"no plugin is named {plugin!r}; install it first, give its folder, or pick one of {known}"
        )
    try:
        registry, steps = _load(plugin)
    except (Exception, SystemExit) as error:
        yield Finding(path, False, f"can't be loaded: {_explained(error, path)}")
        return
    bench = Bench(registry)
    for step in steps:
        case = ""
        try:
            summaries = []
            for trial in bench.trials(step):
                case = f"on {trial.case}: "
                summaries.append(_outcome(trial))
            yield Finding(key(step), True, summaries[0])
        except (Exception, SystemExit) as error:
            yield Finding(key(step), False, case + _explained(error, path))


def _outcome(trial: Trial) -> str:
    """A third run is made only to tell the two reasons for a difference apart."""
    first = trial.run(False)
    if not first.matches(trial.run(True)):
        if first.matches(trial.run(False)):
            raise PluginError("the result depends on the values of shots.id or shots.video; use positions")
        raise PluginError("two runs gave different results; seed anything random, and keep no state")
    return f"{first.summary} on {trial.case}"


def _explained(error: BaseException, module: str) -> str:
    """The cause, with the last line of the plugin's own code that led to it."""
    places = [
        f" ({frame.f_code.co_filename}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").split(".")[0] == module.split(".")[0]
    ]
    return cause(error) + "".join(places[-1:])
