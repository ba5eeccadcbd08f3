"""The vectors that retrieval searches: those of solkin's encoders, or of a text encoder such as CodeBERT."""

from collections.abc import Sequence as Many
from hashlib import file_digest
from pathlib import Path
from typing import Protocol

import numpy as np

from solkin.solidity.code import Code
from solkin.solidity.sequences import Sequence
from solkin.writing.network import Floats

TEXT_MODEL_FILE = "model.bin"
_TEXT_TOKENS = 256


class Embedder(Protocol):
    identity: str
    dimensions: int

    def embed(self, codes: Many[Code], sequences: Many[Sequence]) -> Floats:
        """Unit rows. `sequences` are those of `codes`."""


def load_embedder(spec: str | None) -> Embedder:
    """`spec` is None for the default encoder, an encoder's name or folder, or the `retriever` folder of a writer."""
    if spec and (Path(spec) / TEXT_MODEL_FILE).is_file():
        return _TextEmbedder(Path(spec))
    return _SyntaxEmbedder(spec)


class _SyntaxEmbedder:
    def __init__(self, spec: str | None) -> None:
        from solkin.models import load_encoder

        self._encoder = load_encoder(spec)
        self.identity = self._encoder.identity
        self.dimensions = self._encoder.dimensions

    def embed(self, codes: Many[Code], sequences: Many[Sequence]) -> Floats:
        return self._encoder.encode(list(sequences))


class _TextEmbedder:
    """The mean of a Transformer's last states over the code's tokens."""

    def __init__(self, folder: Path) -> None:
        import ctranslate2
        from tokenizers import Tokenizer

        self._model = ctranslate2.Encoder(str(folder))
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_TEXT_TOKENS)
        with (folder / TEXT_MODEL_FILE).open("rb") as stream:
            self.identity = f"text-{file_digest(stream, 'sha256').hexdigest()[:16]}"
        self.dimensions = len(self._mean_state("function"))

    def embed(self, codes: Many[Code], sequences: Many[Sequence]) -> Floats:
        states = [self._mean_state(" ".join(code.tokens[:_TEXT_TOKENS])) for code in codes]
        vectors = np.array(states, np.float32).reshape(len(codes), self.dimensions)
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)

    def _mean_state(self, text: str) -> Floats:
        output = self._model.forward_batch([self._tokenizer.encode(text).ids])
        return np.asarray(np.array(output.last_hidden_state)[0].mean(axis=0), np.float32)
