"""The training run of an encoder, from Solidity files to a folder that `solkin.models` loads."""

import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass
from datetime import timedelta
from hashlib import blake2b
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator, InitProcessGroupKwargs

from solkin.errors import SolkinError
from solkin.models import load_encoder
from solkin.models.folder import CARD, Card, write_card
from solkin.models.settings import Settings
from solkin.training.bag import BagLearner
from solkin.training.calibration import calibrate
from solkin.training.checkpoints import Clock, load_checkpoint, save_checkpoint
from solkin.training.corpus import is_prepared, open_corpus, prepare
from solkin.training.learner import Learner
from solkin.training.pairs import Sampler
from solkin.training.srcl import SrclLearner
from solkin.training.validation import Validation

_WARM_UP = 0.02
_REPORT_SECONDS = 10


@dataclass(frozen=True)
class Run:
    """Where a run reads and writes, and how it reports. None of it changes what is learned."""

    corpus: list[Path]
    output: Path
    cache: Path | None = None
    """Keeps the parsed corpus for other runs."""
    resume: bool = False
    checkpoint_minutes: float = 5
    processes: int | None = None
    say: Callable[[str], None] = lambda _line: None
    parsing: Callable[[int, int], None] = lambda _done, _total: None


def train_encoder(run: Run, settings: Settings) -> dict[str, float]:
    """Trains, exports to `run.output`, and gives the validation scores."""
    # The other processes wait while the first one parses and validates.
    patience = InitProcessGroupKwargs(timeout=timedelta(hours=12))
    accelerator = Accelerator(kwargs_handlers=[patience])
    work = run.output / "training"
    parsed = run.cache or work / "corpus"
    if accelerator.is_main_process:
        _begin(run, work, parsed)
    accelerator.wait_for_everyone()
    sampler = Sampler(open_corpus(parsed), settings.unlabelled)
    torch.manual_seed(settings.seed)
    learner = (BagLearner if settings.architecture == "bag" else SrclLearner)(settings, sampler)
    validation = Validation(sampler, settings.validation_size)
    clock = _learn(run, learner, validation, accelerator, work / "checkpoint.safetensors")
    if not accelerator.is_main_process:
        return {}
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        card = _export(learner, Path(scratch))
        encoder = load_encoder(Path(scratch))
        thresholds, recalls = calibrate(encoder, sampler.corpus, settings.validation_size)
        scores = validation.scores(encoder) | recalls
        record = {"settings": asdict(settings), "steps": clock.steps, "seconds": round(clock.seconds), "scores": scores}
        write_card(Path(scratch), card._replace(thresholds=thresholds, training=record))
        for file in sorted(Path(scratch).iterdir(), key=lambda file: file.name == CARD):
            file.replace(run.output / file.name)  # a process that has mapped the old weights keeps them
    run.say(f"validation: {_listed(scores)}")
    return scores


def _begin(run: Run, work: Path, parsed: Path) -> None:
    if run.resume and not work.is_dir():
        raise SolkinError(f"{run.output} holds no run to resume")
    if not run.resume and run.output.exists() and any(run.output.iterdir()):
        raise SolkinError(f"{run.output} is not empty: choose another folder, or go on with --resume")
    if not is_prepared(run.corpus, parsed):
        for problem in prepare(run.corpus, parsed, run.parsing, run.processes):
            run.say(f"warning: {problem}")
    work.mkdir(parents=True, exist_ok=True)


def _learn(run: Run, learner: Learner, validation: Validation, accelerator: Accelerator, checkpoint: Path) -> Clock:
    settings = learner.settings
    learner.to(accelerator.device)
    groups = [{"params": group, "rate": settings.learning_rate * rate} for group, rate in learner.parameter_groups()]
    optimizer = torch.optim.Adam(groups, fused=True)
    clock = load_checkpoint(checkpoint, learner, optimizer) if checkpoint.exists() else Clock()
    model = accelerator.prepare(learner)
    epoch = len(learner.sampler.seen) / settings.batch / accelerator.num_processes
    recent: dict[str, list[float]] = defaultdict(list)
    reported = saved = clock.seconds
    while (done := _share_done(settings, clock, epoch)) < 1:
        # This thread's own time, so that a busy machine trains the same model as an idle one, only later.
        began = time.thread_time()
        pace = min((done + _WARM_UP / 4) / _WARM_UP, 1 - done) if settings.decay else 1
        for group in optimizer.param_groups:
            group["lr"] = group["rate"] * pace
        # Seeded by step, so that a resumed run draws what an unbroken one would have.
        rng = np.random.default_rng([settings.seed, clock.steps, accelerator.process_index])
        torch.manual_seed(rng.integers(1 << 62))
        losses = model(rng)
        accelerator.backward(learner.total(losses))
        optimizer.step()
        optimizer.zero_grad()
        for name, loss in losses.items():
            recent[name].append(loss.item())
        clock.steps += 1
        spent = torch.tensor(time.thread_time() - began, device=accelerator.device)
        clock.seconds += accelerator.reduce(spent, "mean").item()
        if not accelerator.is_main_process:
            continue
        if clock.steps == 1 or clock.seconds >= reported + _REPORT_SECONDS:
            means = {name: float(np.mean(values)) for name, values in recent.items()}
            run.say(f"{done:.0%}, step {clock.steps:,}, {clock.seconds:.0f} s, losses: {_listed(means)}")
            reported = clock.seconds
            recent.clear()
        if clock.seconds >= saved + 60 * run.checkpoint_minutes and _share_done(settings, clock, epoch) < 1:
            save_checkpoint(checkpoint, learner, optimizer, clock)
            saved = clock.seconds
            with tempfile.TemporaryDirectory(dir=checkpoint.parent) as scratch:
                _export(learner, Path(scratch))
                run.say(f"checkpoint saved, validation: {_listed(validation.scores(load_encoder(Path(scratch))))}")
    if accelerator.is_main_process:
        save_checkpoint(checkpoint, learner, optimizer, clock)
    return clock


def _share_done(settings: Settings, clock: Clock, steps_in_epoch: float) -> float:
    spent = ((clock.steps, settings.steps), (clock.seconds / 60, settings.minutes))
    return max(used / limit for used, limit in (*spent, (clock.steps / steps_in_epoch, settings.epochs)) if limit)


def _export(learner: Learner, folder: Path) -> Card:
    learner.export(folder)
    digest = blake2b(b"".join(file.read_bytes() for file in sorted(folder.iterdir())), digest_size=8).hexdigest()
    architecture = learner.settings.architecture
    card = Card(architecture, f"{architecture}-{digest}", learner.dimensions, {}, {})
    write_card(folder, card)
    return card


def _listed(figures: dict[str, float]) -> str:
    return ", ".join(f"{name} {figure:.3f}" for name, figure in figures.items()) or "too few held-out files"
