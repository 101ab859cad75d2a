"""An ONNX graph of a pre-norm transformer, written layer by layer from safetensors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO, Literal, TypeAlias

import numpy as np

from ssgdb.api.runtime import progress
from ssgdb.api.values import Array

Precision: TypeAlias = Literal["int8", "fp32"]
Gelu: TypeAlias = Literal["erf", "tanh"]
Affine: TypeAlias = tuple[Array, Array]
"""A weight and a bias. A linear layer's weight is outputs x inputs, as torch keeps it."""

_CONTRIB = "com.microsoft"
_PAGE = 4096
_GELU_DIP = np.array(0.17, np.float32)  # GELU is never further below zero


@dataclass(frozen=True)
class Weights:
    """The tensors of a safetensors file whose names start with `prefix`."""

    path: Path
    prefix: str = ""

    def __getitem__(self, name: str) -> Array:
        from safetensors import safe_open

        # Opened anew each time, since an open file keeps all that was read from it in memory.
        with safe_open(self.path, "np") as file:
            return file.get_tensor(self.prefix + name)

    def __truediv__(self, name: str) -> "Weights":
        return Weights(self.path, f"{self.prefix}{name}.")

    def affine(self, name: str) -> Affine:
        return self[f"{name}.weight"], self[f"{name}.bias"]


@dataclass(frozen=True)
class Layer:
    """Attention and then a perceptron, each after a layer norm and added to its input."""

    norm1: Affine
    query_key_value: Sequence[Affine]
    attended: Affine
    norm2: Affine
    widen: Affine
    narrow: Affine
    heads: int
    gelu: Gelu


class Network:
    """Each method adds operations and names their result. Values are 1 x tokens x channels.

    Weights go straight to `data`, a file beside the graph's, so that writing takes little memory and
    loading is a memory map.
    """

    def __init__(self, data: BinaryIO, precision: Precision) -> None:
        self._data = data
        self._precision = precision
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def apply(self, operation: str, *inputs: str | Array, **attributes: Any) -> str:
        """One ONNX operation, on earlier results and on constants."""
        from onnx import helper

        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        result = f"value{len(self._nodes)}"
        self._nodes.append(helper.make_node(operation, names, [result], **attributes))
        return result

    def norm(self, x: str, affine: Affine) -> str:
        return self.apply("LayerNormalization", x, *affine, epsilon=1e-6)

    def linear(self, x: str, affine: Affine, exact: bool = False) -> str:
        """An `exact` layer stays in fp32 at any precision."""
        weight, bias = affine
        if exact or self._precision == "fp32":
            return self.apply("Add", self.apply("MatMul", x, weight.T), bias)
        step = np.maximum(np.abs(weight).max(axis=1), np.float32(1e-20)) / 127
        rounded = np.rint(weight.T / step).astype(np.int8)
        return self.apply("DynamicQuantizeMatMul", x, rounded, step, "", bias, domain=_CONTRIB)

    def attention(self, query: str, key: str, value: str, heads: int, sees: Array | None = None) -> str:
        """`sees[i, j]` says whether query i may attend to key j; by default each attends to all."""
        masks = () if sees is None else ("", "", np.where(sees, 0, -1e4).astype(np.float32)[None, None])
        return self.apply("MultiHeadAttention", query, key, value, *masks, num_heads=heads, domain=_CONTRIB)

    def layer(self, x: str, layer: Layer) -> str:
        progress()
        normed = self.norm(x, layer.norm1)
        query, key, value = (self.linear(normed, affine) for affine in layer.query_key_value)
        x = self.apply("Add", x, self.linear(self.attention(query, key, value, layer.heads), layer.attended))
        wide = self.gelu(self.linear(self.norm(x, layer.norm2), layer.widen), layer.gelu)
        return self.apply("Add", x, self._narrow(wide, layer.narrow))

    def gelu(self, x: str, kind: Gelu) -> str:
        return self.apply("Gelu", x) if kind == "erf" else self.apply("FastGelu", x, domain=_CONTRIB)

    def _narrow(self, wide: str, affine: Affine) -> str:
        """A few tokens here are far larger than the rest, which one int8 scale for all would round away."""
        if self._precision == "fp32":
            return self.linear(wide, affine)
        weight, bias = affine
        size = self.apply("Max", self.apply("ReduceMax", wide, np.array([-1])), _GELU_DIP)
        even = self.linear(self.apply("Mul", wide, self.apply("Reciprocal", size)), (weight, 0 * bias))
        return self.apply("Add", self.apply("Mul", even, size), bias)

    def save(self, path: Path, inputs: Mapping[str, Array], output: str) -> None:
        """Write the graph. Its inputs are like the given ones, but for the number of tokens."""
        from onnx import TensorProto, helper

        graph = helper.make_graph(
            self._nodes,
            path.stem,
            [
                helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, None, like.shape[-1]])
                for name, like in inputs.items()
            ],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            self._constants,
        )
        versions = [helper.make_opsetid("", 21), helper.make_opsetid(_CONTRIB, 1)]
        path.write_bytes(helper.make_model(graph, opset_imports=versions, ir_version=10).SerializeToString())

    def _constant(self, array: Array) -> str:
        from onnx import TensorProto, helper, numpy_helper

        name = f"constant{len(self._constants)}"
        if array.nbytes < _PAGE:
            tensor = numpy_helper.from_array(array, name)
        else:
            kind = helper.np_dtype_to_tensor_dtype(array.dtype)
            tensor = TensorProto(name=name, data_type=kind, dims=array.shape, data_location="EXTERNAL")
            offset = self._data.seek(-self._data.tell() % _PAGE, 1)
            place = {"location": Path(self._data.name).name, "offset": offset, "length": array.nbytes}
            for key, value in place.items():
                tensor.external_data.add(key=key, value=str(value))
            self._data.write(array.tobytes())
        self._constants.append(tensor)
        return name
