"""Writing a transformer at a precision, and running it with onnxruntime."""

import tempfile
import threading
from collections.abc import Callable, Mapping
from functools import cache, wraps
from pathlib import Path
from typing import ParamSpec, TypeVar

import numpy as np

from ssgdb.api.distances import unit
from ssgdb.api.errors import ModelError
from ssgdb.api.models.network import Network, Precision
from ssgdb.api.values import Array

P = ParamSpec("P")
T = TypeVar("T")

_GRAPH = "encoder.onnx"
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
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        options.add_session_config_entry("session.disable_prepacking", str(int(frugal)))
        # Without VNNI, x86 int8 products can saturate; this makes such a processor take unsigned weights.
        options.add_session_config_entry("session.x64quantprecision", "1")
        try:
            self._session = onnxruntime.InferenceSession(folder / _GRAPH, options, ["CPUExecutionProvider"])
        except Exception as error:
            raise ModelError(f"{folder} is damaged; delete it, and it is made again") from error

    def __call__(self, **inputs: Array) -> Array:
        """Inputs and the result are tokens x channels."""
        batch = {name: np.asarray(value, np.float32)[None] for name, value in inputs.items()}
        return self._session.run(None, batch)[0][0]


def write_encoder(
    folder: Path, define: Callable[[Network], str], probe: Mapping[str, Array], precision: Precision
) -> None:
    """Write the transformer that `define` builds. `probe` is an input, on which int8 must match fp32."""

    def write(into: Path, at: Precision) -> None:
        with (into / "encoder.weights").open("wb") as data:
            network = Network(data, at)
            network.save(into / _GRAPH, probe, define(network))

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
