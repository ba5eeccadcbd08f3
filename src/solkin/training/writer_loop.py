"""The fine-tuning loop, with validation, checkpoints and a schedule that can follow the clock."""

import json
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from safetensors import safe_open
from safetensors.torch import save_file
from torch.nn.utils.rnn import pad_sequence

from solkin.training.writer_samples import Sample, Samples

_WARM_UP = 0.02
_VALIDATION_SAMPLES = 300
_LOG_SECONDS = 60
_MOMENTS = ("step", "exp_avg", "exp_avg_sq")
_IGNORED = -100


class Trainer:
    """Keeps the weights in float32, and computes in bfloat16 where the hardware has it."""

    def __init__(self, model: Any, rate: float, checkpoint: Path, log: Callable[[str], None]) -> None:
        self.samples_done = 0
        self.seconds = 0.0
        self._checkpoint, self._log = checkpoint, log
        self._device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self._model = model.to(self._device)
        self._weights = {name: tensor.detach().clone() for name, tensor in model.named_parameters()}
        # Each tensor moves in proportion to its size, as under Adafactor: those of T5 differ by a factor of 400.
        sizes = [max(float(tensor.square().mean().sqrt()), 0.01) for tensor in self._weights.values()]
        groups = [
            {"params": [tensor], "peak": rate * size}
            for tensor, size in zip(self._weights.values(), sizes, strict=True)
        ]
        self._optimiser = torch.optim.AdamW(groups, betas=(0.9, 0.99), weight_decay=0, fused=True)
        if checkpoint.exists():
            self._restore()
        self._model.to(torch.bfloat16 if _has_bfloat16(self._device) else torch.float32)
        self._copy_weights()

    def run(self, samples: Samples, minutes: float | None, checkpoint_minutes: float) -> float:
        """Train to the end of the samples or of the time, whichever is first. Returns the validation loss."""
        validation = samples.validation(_VALIDATION_SAMPLES)
        started = time.monotonic() - self.seconds
        logged = saved = self.seconds
        losses = []

        def progress() -> float:
            return max(self.samples_done / len(samples), self.seconds / (60 * minutes) if minutes else 0)

        for batch, reached in samples.batches(self.samples_done) if progress() < 1 else ():
            self.seconds = time.monotonic() - started
            if progress() >= 1:
                break
            losses.append(self._step(batch, min((progress() + 1e-3) / _WARM_UP, 1 - progress())))
            self.samples_done = reached
            if self.seconds - logged >= _LOG_SECONDS:
                self._log(f"{progress():.0%}, {reached:,} samples, loss {sum(losses) / len(losses):.3f}")
                logged, losses = self.seconds, []
            if self.seconds - saved >= 60 * checkpoint_minutes:
                self._save()
                self._log(f"checkpoint saved, validation loss {self._validate(validation):.3f}")
                saved = self.seconds
        self._save()
        return self._validate(validation)

    def trained_model(self) -> Any:
        self._model.to(torch.float32)
        self._copy_weights()
        return self._model.cpu()

    def _loss(self, batch: list[Sample]) -> torch.Tensor:
        def padded(rows: list[list[int]], filler: int) -> torch.Tensor:
            return pad_sequence([torch.tensor(row) for row in rows], True, filler).to(self._device)

        sources = padded([sample.source for sample in batch], _IGNORED)
        labels = padded([sample.target for sample in batch], _IGNORED)
        logits = self._model(
            input_ids=sources.clamp(min=0),
            attention_mask=sources != _IGNORED,
            decoder_input_ids=self._model.prepare_decoder_input_ids_from_labels(labels=labels),
            use_cache=False,
        ).logits
        return torch.nn.functional.cross_entropy(logits.flatten(0, 1).float(), labels.flatten())

    def _step(self, batch: list[Sample], share_of_peak: float) -> float:
        loss = self._loss(batch)
        loss.backward()  # type: ignore[no-untyped-call]
        for weight, working in zip(self._weights.values(), self._model.parameters(), strict=True):
            weight.grad = None if working.grad is None else working.grad.float()
            working.grad = None
        torch.nn.utils.clip_grad_norm_(self._weights.values(), 1.0)
        for group in self._optimiser.param_groups:
            group["lr"] = group["peak"] * share_of_peak
        self._optimiser.step()
        self._copy_weights()
        return loss.item()

    @torch.no_grad()
    def _validate(self, batches: list[list[Sample]]) -> float:
        tokens = [sum(len(sample.target) for sample in batch) for batch in batches]
        return sum(self._loss(batch).item() * count for batch, count in zip(batches, tokens, strict=True)) / sum(tokens)

    @torch.no_grad()
    def _copy_weights(self) -> None:
        for weight, working in zip(self._weights.values(), self._model.parameters(), strict=True):
            working.copy_(weight)

    def _save(self) -> None:
        tensors = dict(self._weights)
        for name, weight in self._weights.items():
            tensors |= {f"{name}:{moment}": value for moment, value in self._optimiser.state[weight].items()}
        partial = self._checkpoint.with_suffix(".partial")
        save_file(tensors, partial, {"progress": json.dumps([self.samples_done, self.seconds])})
        partial.replace(self._checkpoint)

    def _restore(self) -> None:
        with safe_open(self._checkpoint, "pt", str(self._device)) as stored:
            self.samples_done, self.seconds = json.loads(stored.metadata()["progress"])
            names = set(stored.keys())
            for name, weight in self._weights.items():
                weight.copy_(stored.get_tensor(name))
                if f"{name}:step" in names:
                    self._optimiser.state[weight] = {
                        moment: stored.get_tensor(f"{name}:{moment}").clone() for moment in _MOMENTS
                    }
        self._log(f"resuming after {self.samples_done:,} samples")


def _has_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return any(present for feature, present in torch.cpu.get_capabilities().items() if feature.endswith("bf16"))
