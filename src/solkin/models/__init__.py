"""Encoders turn type and value sequences into vectors. Two ship: the default, a learned bag of n-grams, and `srcl`."""

from solkin.models.encoder import Encoder
from solkin.models.loading import load_encoder

__all__ = ["Encoder", "load_encoder"]
