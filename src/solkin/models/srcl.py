"""SRCL's encoder at run time: the Transformer and CNN in ONNX Runtime, one window of nodes at a time."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from solkin.errors import SolkinError
from solkin.models.encoder import Encoder, unit_rows
from solkin.models.folder import NETWORK, Card, map_weights
from solkin.models.nodes import Nodes, spans


class Vocabulary(NamedTuple):
    known: np.ndarray
    """The ids of the values that have a row of their own, sorted."""
    spare: int
    """Every other value is hashed into this many more rows."""

    def rows(self, values: np.ndarray) -> np.ndarray:
        places = np.searchsorted(self.known, values).clip(max=len(self.known) - 1)
        hashed = len(self.known) + ((values >> 32) % self.spare).astype(np.int64)
        return np.where(self.known[places] == values, places, hashed)


class Windows(NamedTuple):
    """Stretches of nodes, each with the sequence that it is from."""

    begins: np.ndarray
    ends: np.ndarray
    owners: np.ndarray


def windows(nodes: Nodes, size: int, whole: bool) -> Windows:
    """Each sequence cut evenly into windows of at most `size` nodes; if not `whole`, only its first `size` nodes."""
    lengths = nodes.lengths if whole else np.minimum(nodes.lengths, size)
    counts = -(-lengths // size)
    owners = np.repeat(np.arange(len(counts)), counts)
    places, _ = spans(np.zeros_like(counts), counts)
    begins, ends = (nodes.starts[owners] + edge * lengths[owners] // counts[owners] for edge in (places, places + 1))
    return Windows(begins, ends, owners)


class SrclEncoder(Encoder):
    def __init__(self, card: Card, folder: Path) -> None:
        import onnxruntime

        super().__init__(card)
        tensors = map_weights(folder)
        self._window, spare, self._whole = tensors["shape"].tolist()
        self._vocabulary = Vocabulary(tensors["vocabulary"], spare)
        self._head = {name: tensor.astype(np.float32) for name, tensor in tensors.items() if tensor.dtype == np.float16}
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # callers spread work over processes, and a forked one has no thread pool
        try:
            self._session = onnxruntime.InferenceSession((folder / NETWORK).read_bytes(), options)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise SolkinError(f"the encoder in {folder} is damaged: {error}") from None
        self._features: int = self._session.get_outputs()[0].shape[-1]

    def _encode(self, nodes: Nodes) -> np.ndarray:
        types, rows = nodes.types.astype(np.int64)[None], self._vocabulary.rows(nodes.values)[None]
        sums = np.zeros((len(nodes.lengths), self._features), np.float32)
        # Windows are not batched: int8 scales its activations by batch, so a vector would depend on its neighbours.
        for begin, end, owner in zip(*windows(nodes, self._window, bool(self._whole)), strict=True):
            (features,) = self._session.run(None, {"types": types[:, begin:end], "values": rows[:, begin:end]})
            sums[owner] += (end - begin) * features[0]
        if not (head := self._head):
            return unit_rows(sums)
        features = sums / np.maximum(nodes.lengths, 1, dtype=np.float32)[:, None]
        features = (features - head["norm.running_mean"]) / np.sqrt(head["norm.running_var"] + 1e-5)
        hidden = np.maximum(features @ head["hidden.weight"].T + head["hidden.bias"], 0)
        return unit_rows(np.hstack([features, hidden]) @ head["output.weight"].T + head["output.bias"])
