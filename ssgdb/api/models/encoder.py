"""Writing a transformer at a precision, and running it with onnxruntime."""

import tempfile
import threading
from collections.abc import Callable, Mapping
from functools import cache, wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np

from ssgdb.api.distances import unit
from ssgdb.api.errors import ModelError
from ssgdb.api.models.network import Network, Precision
from ssgdb.api.values import Array

P = ParamSpec("P")
T = TypeVar("T")

_GRAPH, _SUMS = "encoder.onnx", "sums.onnx"
_ONES = np.ones((64, 64), np.float32)
_LEAST_COSINE = 0.9


def once(load: Callable[P, T]) -> Callable[P, T]:
    """`functools.cache` for what is costly to load: threads that ask at the same time share one result."""
    lock, cached = threading.Lock(), cache(load)

    @wraps(load)
    def locked(*args: P.args, **kwargs: P.kwargs) -> T:
        with lock:
            return cached(*args, **kwargs)  # type: ignore[arg-type]

    return locked


class Encoder:
    """The transformer that `write_encoder` left in a folder.

    It runs one input at a time on one thread, so a result depends on nothing but its input. Call it from
    several threads, with `parallel_map`, to use more cores.
    """

    def __init__(self, folder: Path, *, frugal: bool = False) -> None:
        """A `frugal` one uses its weights where they are mapped: slower, in half the memory."""
        try:
            flags = {"session.disable_prepacking": frugal, "session.x64quantprecision": _saturates(folder)}
            self._session = _session(folder / _GRAPH, flags)
        except Exception as error:
            raise ModelError(f"{folder} is damaged; delete it, and it is made again") from error

    def __call__(self, **inputs: Array) -> Array:
        """Inputs and the result are tokens x channels."""
        batch = {name: np.asarray(value, np.float32)[None] for name, value in inputs.items()}
        return self._session.run(None, batch)[0][0]


def _session(path: Path, flags: Mapping[str, bool]) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    for flag, value in flags.items():
        options.add_session_config_entry(flag, str(int(value)))
    return onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])


def _saturates(folder: Path) -> bool:
    """Whether the largest int8 products overflow here, as on x86 without VNNI.

    Unsigned weights cure that, but are much slower where there is nothing to cure. It is asked at each
    load, since machines may share a cache folder.
    """
    sums = _session(folder / _SUMS, {}).run(None, {"ones": _ONES[None]})[0]
    return not np.allclose(sums, len(_ONES), rtol=0.01)


def _write(
    path: Path, define: Callable[[Network], str], inputs: Mapping[str, Array], precision: Precision
) -> None:
    with path.with_suffix(".weights").open("wb") as data:
        network = Network(data, precision)
        network.save(path, inputs, define(network))


def write_encoder(
    folder: Path, define: Callable[[Network], str], probe: Mapping[str, Array], precision: Precision
) -> None:
    """Write the transformer that `define` builds. `probe` is an input, on which int8 must match fp32."""

    def write(into: Path, at: Precision) -> None:
        _write(
            into / _SUMS, lambda network: network.linear("ones", (_ONES, 0 * _ONES[0])), {"ones": _ONES}, at
        )
        _write(into / _GRAPH, define, probe, at)

    write(folder, precision)
    if precision == "fp32":
        return
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        write(Path(scratch), "fp32")
        expected = unit(Encoder(Path(scratch), frugal=True)(**probe))
    cosine = float((unit(Encoder(folder)(**probe)) * expected).sum(axis=1).mean())
    if not cosine >= _LEAST_COSINE:
        raise ModelError(
            f"int8 is inexact on this processor (cosine {cosine:.3f} to fp32); "
            "set the extractor's parameter precision=fp32"
        )
