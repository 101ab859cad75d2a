"""Loading plugins. One that fails to load or clashes by name is set aside whole, and named in `problems`."""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from graphlib import CycleError, TopologicalSorter
from importlib.metadata import entry_points
from typing import Any

import pluggy

from ssgdb.api import generic, hooks
from ssgdb.api.errors import PluginError, cause
from ssgdb.api.params import resolve
from ssgdb.api.steps import (
    KEYFRAMES,
    MEAN_FRAME,
    WORDS,
    Builder,
    Extractor,
    Feature,
    KnnBuilder,
    Searcher,
    Step,
    Trainer,
    Transcriber,
)

KINDS: dict[type, str] = {
    Transcriber: "transcriber",
    Extractor: "extractor",
    Trainer: "trainer",
    Builder: "builder",
    KnnBuilder: "builder",
    Searcher: "searcher",
}
NAME = re.compile(r"\w[\w.-]{0,62}")
RESERVED = frozenset({"auto", "none"})


def key(step: Step) -> str:
    """`kind:name`. Steps of different kinds may share a name."""
    return f"{KINDS[type(step)]}:{step.name}"


def _claims(step: Step) -> Iterator[str]:
    """The names that a step takes. Features and trainers share theirs, since `needs` holds both."""
    yield key(step)
    if isinstance(step, Extractor):
        yield from (f"feature:{feature.name}" for feature in step.features)
    if isinstance(step, Trainer):
        yield f"feature:{step.name}"


def _check_order(steps: list[Step]) -> None:
    needs = {f.name: step.needs for step in steps if isinstance(step, Extractor) for f in step.features}
    needs |= {step.name: step.needs for step in steps if isinstance(step, Trainer)}
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        raise PluginError(f"its features need each other in a circle: {' -> '.join(error.args[1])}") from None


class Registry:
    """The steps of some plugins, by kind and name."""

    def __init__(self) -> None:
        self.transcribers: dict[str, Transcriber] = {}
        self.extractors: dict[str, Extractor] = {}
        self.trainers: dict[str, Trainer] = {}
        self.builders: dict[str, Builder | KnnBuilder] = {}
        self.searchers: dict[str, Searcher] = {}
        self.features: dict[str, Feature] = {MEAN_FRAME.name: MEAN_FRAME}
        self.maker: dict[str, Extractor] = {}
        self.plugins: dict[str, list[Step]] = {}
        self.problems: dict[str, str] = {}
        self._owners = {f"feature:{name}": "the core" for name in (KEYFRAMES, WORDS, MEAN_FRAME.name)}

    def add(self, plugin: str, module: object) -> None:
        """Take all of a plugin's steps, or raise and take none."""
        manager = pluggy.PluginManager(hooks.GROUP)  # One for each, so that a plugin's errors are its own.
        manager.add_hookspecs(hooks)
        manager.register(module, plugin)
        answers = manager.hook.ssgdb_steps()
        if not answers:
            raise PluginError("it has no function ssgdb_steps marked @api.hookimpl that returns its steps")
        steps = [step for answer in answers for step in answer]
        claimed = self._checked_claims(plugin, steps)
        _check_order([*self.steps(), *steps])
        self._owners |= claimed
        self.plugins[plugin] = steps
        for step in steps:
            of_kind: dict[str, Any] = getattr(self, f"{KINDS[type(step)]}s")
            of_kind[step.name] = step
            if isinstance(step, Extractor):
                self.features |= {feature.name: feature for feature in step.features}
                self.maker |= {feature.name: step for feature in step.features}

    def _checked_claims(self, plugin: str, steps: list[Step]) -> dict[str, str]:
        claimed: dict[str, str] = {}
        for step in steps:
            if type(step) not in KINDS:
                raise PluginError(f"ssgdb_steps returned {step!r}, which is not a step")
            if isinstance(getattr(step, "needs", ()), str):
                raise PluginError(f"{step.name}: needs must be a list of names, not one string")
            if getattr(step, "scope", None) not in ("video", "collection", None):
                raise PluginError(f"{step.name}: scope must be 'video', 'collection' or None")
            resolve(step, {})
            for claim in _claims(step):
                kind, _, name = claim.partition(":")
                if not NAME.fullmatch(name) or name in RESERVED:
                    raise PluginError(f"{name!r} can't name a {kind}: use letters, digits, _ . and -")
                if owner := self._owners.get(claim) or claimed.get(claim):
                    raise PluginError(f"the {kind} name {name!r} is taken by {owner}; rename it")
                claimed[claim] = plugin
        return claimed

    def steps(self) -> list[Step]:
        return [step for steps in self.plugins.values() for step in steps]


@cache
def installed() -> Registry:
    """Every installed plugin. Those shipped with ssgdb load first, so a newcomer loses a clash."""
    registry = Registry()
    registry.add("ssgdb", generic)
    points = entry_points(group=hooks.GROUP)
    shipped = {point.name for point in points if point.dist and point.dist.name == "ssgdb"}
    for point in sorted(points, key=lambda point: (point.name not in shipped, point.name)):
        try:
            registry.add(point.name, point.load())
        except (Exception, SystemExit) as error:
            registry.problems[point.name] = cause(error)
    return registry
