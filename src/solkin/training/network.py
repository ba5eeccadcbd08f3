"""SRCL's networks (section 3.4): the Transformer and CNN encoder, the two discriminators and the decoder."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from solkin.models.settings import Settings
from solkin.solidity.sequences import NODE_TYPES

KERNELS = (3, 5, 7, 9)
FILTERS = 64
GLOBAL_WIDTH = len(KERNELS) * FILTERS


class _Layer(nn.Module):
    """A Transformer layer. PyTorch's own does not export to ONNX with a free length and matrices that quantise."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        width, inner = settings.width, settings.feed_forward
        self.heads, self.head_width = settings.heads, width // settings.heads
        self.before_attention = nn.LayerNorm(width)
        self.queries_keys_values = nn.Linear(width, 3 * width)
        self.after_attention = nn.Linear(width, width)
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, inner), nn.ReLU(), nn.Linear(inner, width)
        )
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, states: Tensor, present: Tensor | None) -> Tensor:
        projected = self.queries_keys_values(self.before_attention(states))
        queries, keys, values = (
            projected.reshape(states.size(0), -1, 3, self.heads, self.head_width).permute(2, 0, 3, 1, 4).unbind()
        )
        # Spelled out, because the backward pass of the fused kernel is five times slower on a CPU in bf16.
        scores = queries * self.head_width**-0.5 @ keys.transpose(2, 3)
        if present is not None:
            scores = scores + (~present[:, None, None]).to(scores.dtype) * -1e4
        attended = scores.softmax(3) @ values
        states = states + self.dropout(self.after_attention(attended.transpose(1, 2).flatten(2)))
        result: Tensor = states + self.dropout(self.feed_forward(states))
        return result


class Network(nn.Module):
    """From (windows, positions) of types and values to their local and global representations."""

    def __init__(self, settings: Settings, values: int) -> None:
        super().__init__()
        width = settings.width
        self.types = nn.Embedding(len(NODE_TYPES), width)
        self.values = nn.Embedding(values, width)
        angles = torch.arange(settings.window)[:, None] / 10_000 ** (torch.arange(0, width, 2) / width)
        self.positions = nn.Buffer(settings.positions * torch.cat([angles.sin(), angles.cos()], 1), persistent=False)
        self.layers = nn.ModuleList(_Layer(settings) for _ in range(settings.layers))
        self.norm = nn.LayerNorm(width)
        self.convolutions = nn.ModuleList(nn.Conv1d(width, FILTERS, size, padding=size // 2) for size in KERNELS)

    def forward(self, types: Tensor, values: Tensor, present: Tensor | None = None) -> tuple[Tensor, Tensor, Tensor]:
        """The local representations, the global one, and the mean of the filters whose maximum that is.

        `present` is false at padding; None means that there is none.
        """
        states = self.types(types) + self.values(values) + self.positions[: types.size(1)]
        for layer in self.layers:
            states = layer(states, present)
        local = self.norm(states)
        if present is None:
            filters = self._convolved_by_products(local).relu()
            return local, filters.amax(1), filters.mean(1)
        inputs = (local * present[..., None]).transpose(1, 2)
        filters = torch.cat([convolution(inputs) for convolution in self.convolutions], 1).relu() * present[:, None]
        return local, filters.max(2).values.float(), filters.sum(2).float() / present.sum(1, keepdim=True)

    def _convolved_by_products(self, local: Tensor) -> Tensor:
        """The same convolutions as matrix products, which ONNX Runtime runs several times faster in int8."""
        reach = max(KERNELS) // 2
        padded = functional.pad(local, (0, 0, reach, reach))
        shifted = [padded[:, first : first - 2 * reach or None] for first in range(2 * reach + 1)]
        products = []
        for size, convolution in zip(KERNELS, self.convolutions, strict=True):
            weight, bias = convolution.parameters()
            inputs = torch.cat(shifted[reach - size // 2 : reach + size // 2 + 1], 2)
            products.append(inputs @ weight.permute(2, 1, 0).reshape(-1, FILTERS) + bias)
        return torch.cat(products, 2)


def global_discriminator() -> nn.Module:
    """Equation 7: real or fake, from the global representation."""
    width = GLOBAL_WIDTH
    return nn.Sequential(nn.Linear(width, width), nn.LayerNorm(width), nn.ReLU(), nn.Linear(width, 2))


def local_discriminator(width: int) -> nn.Module:
    """Equation 9: which operation, if any, touched each position."""
    return nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, 4))


class Decoder(nn.Module):
    """Equation 11: lifts each coordinate of the global representation to every position, then names the values."""

    def __init__(self, window: int, values: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(GLOBAL_WIDTH)
        self.lift = nn.Sequential(nn.Linear(1, 64), nn.ReLU(), nn.Linear(64, 128), nn.ReLU(), nn.Linear(128, window))
        # Normalised across coordinates. Across positions, all of a position's features start alike and stay so.
        self.output = nn.Sequential(nn.LayerNorm(GLOBAL_WIDTH), nn.ReLU(), nn.Linear(GLOBAL_WIDTH, values))

    def forward(self, vectors: Tensor, present: Tensor) -> Tensor:
        """Logits for the positions that are present."""
        lifted = self.lift(self.norm(vectors)[..., None]).transpose(1, 2)
        logits: Tensor = self.output(lifted[:, : present.size(1)][present])
        return logits
