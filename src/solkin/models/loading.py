"""Finds and opens an encoder."""

from functools import lru_cache
from pathlib import Path

from solkin.errors import SolkinError
from solkin.models.bag import BagEncoder
from solkin.models.encoder import Encoder
from solkin.models.folder import read_card

_DATA = Path(__file__).parents[1] / "data"
_SHIPPED = {None: _DATA / "encoder", "default": _DATA / "encoder", "srcl": _DATA / "srcl"}


def load_encoder(spec: str | Path | None = None) -> Encoder:
    """The default encoder, `"srcl"`, or the one in a folder. Each is opened once."""
    folder = spec if isinstance(spec, Path) else _SHIPPED.get(spec) or Path(str(spec))
    # A user's folder can be trained into again while this process lives, so its card is part of the key.
    return _open(folder, None if spec in _SHIPPED else repr(read_card(folder)))


@lru_cache(maxsize=8)
def _open(folder: Path, _version: str | None) -> Encoder:
    card = read_card(folder)
    try:
        if card.architecture == "bag":
            return BagEncoder(card, folder)
        if card.architecture == "srcl":
            from solkin.models.srcl import SrclEncoder

            return SrclEncoder(card, folder)
    except (OSError, ValueError, KeyError) as error:
        raise SolkinError(f"the encoder in {folder} is damaged: {error!r}") from None
    raise SolkinError(f"the encoder in {folder} has the unknown architecture {card.architecture!r}")
