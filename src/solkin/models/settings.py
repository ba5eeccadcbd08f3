"""The settings of an encoder's training run, and the presets. They are here so that reading them needs no torch."""

from dataclasses import dataclass, replace

from solkin.errors import SolkinError

TASKS = ("global", "local", "decoder")
OPERATIONS = ("type-replacement", "value-replacement", "pair-insertion")


@dataclass(frozen=True)
class Settings:
    architecture: str = "bag"
    seed: int = 0
    steps: int | None = None
    minutes: float | None = None
    epochs: float | None = None
    """The run ends at the first of these three limits."""
    batch: int = 192
    """Pairs, or for SRCL's tasks contracts, in each step of each process."""
    learning_rate: float = 0.01
    decay: bool = True
    """Whether the learning rate warms up and then falls to zero."""
    validation_size: int = 3000
    width: int = 256
    unlabelled: tuple[str, ...] = ()
    """Contract names that are never used as labels."""

    # The bag of n-grams.
    rows: int = 57_331
    families: int = 255

    # SRCL.
    layers: int = 6
    heads: int = 8
    feed_forward: int = 1024
    dropout: float = 0.5
    positions: float = 1.0
    """The size of the sinusoidal position signal."""
    window: int = 256
    whole: bool = False
    """Whether a long sequence is read window by window, or cut after the first."""
    least_value_count: int = 200
    most_values: int = 20_529
    spare_values: int = 1
    """Values outside the vocabulary are hashed into this many rows."""
    embedding_rate: float = 1.0
    """The value embedding's multiple of the learning rate."""
    without: tuple[str, ...] = ()
    """The tasks and operations that are switched off."""
    teacher: str | None = None
    """An encoder whose vectors are learned as well, through a projection."""
    taught: int = 12
    """Pairs of contracts, and of functions, that the teacher is asked about in each step."""

    def __post_init__(self) -> None:
        if unknown := sorted(set(self.without) - {*TASKS, *OPERATIONS}):
            raise SolkinError(f"cannot switch off {unknown[0]!r}: choose from {', '.join(TASKS + OPERATIONS)}")
        if self.architecture == "bag" and (self.without or self.teacher):
            raise SolkinError("tasks, operations and a teacher belong to SRCL: add --preset paper or --preset srcl")
        if set(TASKS) <= set(self.without) and not self.teacher:
            raise SolkinError("with every task switched off there is nothing to learn")
        if not (self.steps or self.minutes or self.epochs):
            raise SolkinError("training needs a limit in steps, minutes or epochs")


# 16 contracts make the paper's batch of 64 samples.
_PAPER = Settings("srcl", epochs=5, batch=16, learning_rate=0.001, decay=False, validation_size=200)

PRESETS = {
    "default": Settings(steps=2000),
    "paper": _PAPER,
    "srcl": replace(
        _PAPER,
        epochs=None,
        minutes=12,
        batch=1,
        learning_rate=0.002,
        decay=True,
        validation_size=1000,
        width=128,
        layers=2,
        heads=4,
        feed_forward=256,
        dropout=0,
        positions=0.3,
        window=128,
        whole=True,
        most_values=4000,
        spare_values=16_384,
        embedding_rate=15,
        teacher="default",
    ),
}
