"""The small networks that rank examples, choose among sentences and give confidence."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]


class Network(NamedTuple):
    """Rows of features to numbers between 0 and 1, through one hidden layer."""

    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats

    def __call__(self, features: Floats) -> Floats:
        """Features are only ever added at the end, and a network that is older than some passes over them."""
        logits = (
            np.tanh(features[:, : len(self.hidden)] @ self.hidden + self.hidden_bias) @ self.output + self.output_bias
        )
        return np.asarray(0.5 + 0.5 * np.tanh(logits / 2), np.float32)

    def tensors(self, name: str) -> dict[str, Floats]:
        return {f"{name}.{field}": tensor for field, tensor in self._asdict().items()}

    @classmethod
    def from_tensors(cls, tensors: Mapping[str, Floats], name: str) -> Self:
        return cls(*(tensors[f"{name}.{field}"] for field in cls._fields))
