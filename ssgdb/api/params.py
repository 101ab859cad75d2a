"""Typed parameters, read from a step's function: its keyword-only arguments."""

import inspect
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

from ssgdb.api.errors import PluginError, UsageError
from ssgdb.api.steps import Builder, Extractor, KnnBuilder, Searcher, Step, Trainer, Transcriber

MAX_EDGES_A_SHOT = 10_000
_BOOLEANS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclass(frozen=True)
class Range:
    """Bounds for a number, both included: `k: Annotated[int, Range(1, 100)] = 10`."""

    low: float = -math.inf
    high: float = math.inf


@dataclass(frozen=True)
class Parameter:
    """Its type is int, float, bool, str, a Literal of strings, or `tuple[str, ...]`."""

    name: str
    type: Any
    default: Any
    range: Range = Range()

    @property
    def expects(self) -> str:
        if get_origin(self.type) is Literal:
            return "one of " + ", ".join(get_args(self.type))
        if get_origin(self.type) is tuple:
            return "list of text"
        limits = {"from": self.range.low, "to": self.range.high}
        bounds = "".join(f" {word} {limit:.12g}" for word, limit in limits.items() if math.isfinite(limit))
        return f"{self.type.__name__}{bounds}"

    def parse(self, value: Any) -> Any:
        """The value in this parameter's type, from that type or from text as typed on a command line."""
        try:
            return self._convert(value)
        except (ValueError, TypeError, KeyError, OverflowError):
            raise UsageError(f"parameter {self.name}: expected {self.expects}, got {value!r}") from None

    def _convert(self, value: Any) -> Any:
        if get_origin(self.type) is Literal:
            return {choice: choice for choice in get_args(self.type)}[value]
        if get_origin(self.type) is tuple:
            items = value.split(",") if isinstance(value, str) else value
            return tuple(text for item in items if (text := str(item).strip()))
        if self.type is bool:
            return _BOOLEANS[str(value).lower()]
        parsed = self.type(str(value))
        if self.type is not str and not (
            math.isfinite(parsed) and self.range.low <= parsed <= self.range.high
        ):
            raise ValueError(value)
        return parsed


def function(step: Step) -> Callable[..., Any]:
    """The one function that a step wraps."""
    match step:
        case Transcriber():
            return step.transcribe
        case Extractor():
            return step.extract
        case Trainer():
            return step.train
        case Builder():
            return step.build
        case KnnBuilder():
            return step.weight
        case Searcher():
            return step.search


@cache
def _keywords(wrapped: Callable[..., Any]) -> dict[str, Parameter]:
    found = {}
    for name, argument in inspect.signature(wrapped).parameters.items():
        if argument.kind is not argument.KEYWORD_ONLY:
            continue
        hint, bounds = (
            get_type_hints(getattr(wrapped, "func", wrapped), include_extras=True).get(name),
            Range(),
        )
        if get_origin(hint) is Annotated:
            hint, *notes = get_args(hint)
            bounds = next((note for note in notes if isinstance(note, Range)), bounds)
        if name == "scope":
            raise PluginError("a parameter can't be named scope, which is a graph's own setting")
        known = hint in (int, float, bool, str) or get_origin(hint) in (Literal, tuple)
        if not known or argument.default is argument.empty:
            raise PluginError(
                f"parameter {name} needs a default and one of the types int, float, bool, str, "
                "Literal[...] or tuple[str, ...]"
            )
        found[name] = Parameter(name, hint, argument.default, bounds)
    return found


def parameters(step: Step) -> dict[str, Parameter]:
    own = _keywords(function(step))
    if not isinstance(step, KnnBuilder):
        return own
    return {
        "feature": Parameter("feature", str, step.feature),
        "k": Parameter("k", int, step.k, Range(1, MAX_EDGES_A_SHOT // 2)),
        "floor": Parameter("floor", float, step.floor, Range(0, 1)),
        **own,
    }


def still_declared(step: Step, stored: Mapping[str, Any]) -> dict[str, Any]:
    """Stored settings, less those of parameters that a newer version of the step has dropped."""
    declared = parameters(step)
    return {name: value for name, value in stored.items() if name in declared}


def resolve(step: Step, given: Mapping[str, Any]) -> dict[str, Any]:
    """Every parameter's value: the given one, checked, or else the default."""
    declared = parameters(step)
    for name in given.keys() - declared.keys():
        raise UsageError(f"{step.name} has no parameter {name!r}; it has {', '.join(declared) or 'none'}")
    return {name: each.parse(given.get(name, each.default)) for name, each in declared.items()}
