"""An encoder's training state in one safetensors file, which is replaced whole or not at all."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from solkin.errors import SolkinError
from solkin.training.learner import Learner

_FORMAT = "1"
_LIMITS = ("steps", "minutes", "epochs")


@dataclass
class Clock:
    steps: int = 0
    seconds: float = 0


def _recipe(learner: Learner) -> str:
    """What must stay the same for a run to go on."""
    settings = {name: value for name, value in asdict(learner.settings).items() if name not in _LIMITS}
    return json.dumps(settings | {"corpus": len(learner.sampler.corpus.definitions.types)})


def save_checkpoint(file: Path, learner: Learner, optimizer: torch.optim.Optimizer, clock: Clock) -> None:
    tensors = {f"model/{name}": tensor for name, tensor in learner.state_dict().items()}
    for number, state in optimizer.state_dict()["state"].items():
        tensors |= {f"{number}/{name}": tensor for name, tensor in state.items()}
    partial = file.with_suffix(".partial")
    save_file(tensors, partial, {"format": _FORMAT, "recipe": _recipe(learner), "clock": json.dumps(asdict(clock))})
    partial.replace(file)


def load_checkpoint(file: Path, learner: Learner, optimizer: torch.optim.Optimizer) -> Clock:
    states: dict[str, dict[str, torch.Tensor]] = {}
    try:
        with safe_open(file, "pt") as stored:
            notes = stored.metadata() or {}
            for key in stored.keys():  # noqa: SIM118  (it is no mapping)
                owner, _, name = key.partition("/")
                states.setdefault(owner, {})[name] = stored.get_tensor(key).clone()
    except SafetensorError as error:
        raise SolkinError(f"{file} is damaged: {error}") from None
    if notes.get("format") != _FORMAT:
        raise SolkinError(f"{file} has a format that this solkin does not read")
    before, now = json.loads(notes["recipe"]), json.loads(_recipe(learner))
    if changed := [name for name in now if before.get(name) != now[name]]:
        raise SolkinError(f"cannot resume, because these differ from the first run: {', '.join(changed)}")
    try:
        learner.load_state_dict(states.pop("model"))
    except RuntimeError:
        raise SolkinError(f"cannot resume: {file} is from a release of solkin whose model had another shape") from None
    optimizer.load_state_dict(optimizer.state_dict() | {"state": {int(key): state for key, state in states.items()}})
    return Clock(**json.loads(notes["clock"]))
