"""Training samples as batches of token ids, in an order that a resumed run can repeat."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from solkin.training.writer_pairs import Pairs
from solkin.writing.examples import Example
from solkin.writing.prompts import MAX_SENTENCE_TOKENS, Prompter
from solkin.writing.retrieval import Neighbour, Retriever

# Most users have no large index, so the examples are withheld, or only poor ones are shown, part of the time.
_SHARE_ALONE, _SHARE_POOR = 0.27, 0.04
_DETAILS_IN_A_SAMPLE = 2
_COMMENTS_OF_ONE_CODE = 2
_CHUNK = 3_000
_BATCH_TOKENS = 2_800
_LENGTH_STEP = 8


class Sample(NamedTuple):
    source: list[int]
    target: list[int]


class Samples:
    def __init__(
        self, pairs: Pairs, retriever: Retriever, prompter: Prompter, epochs: int, withhold: bool, seen: int = 0
    ) -> None:
        """With `seen`, the order goes on where a run of that many samples ended."""
        self._pairs, self._retriever, self._prompter, self._withhold = pairs, retriever, prompter, withhold
        rows = [row for row, same in enumerate(pairs.same_code) if row - same[0] < _COMMENTS_OF_ONE_CODE]
        first, skipped = divmod(seen, len(rows))
        order = [row for epoch in range(epochs + 1) for row in random.Random(first + epoch).sample(rows, len(rows))]
        self._order = order[skipped : skipped + epochs * len(rows)]

    def __len__(self) -> int:
        return len(self._order)

    def batches(self, done: int) -> Iterator[tuple[list[Sample], int]]:
        """The batches after the first `done` samples, each with the count of samples that it brings the run to."""
        for start in range(done - done % _CHUNK, len(self), _CHUNK):
            chance = random.Random(start)
            batches = batched(self._chunk(self._order[start : start + _CHUNK], chance))
            chance.shuffle(batches)
            reached = start
            for batch in batches:
                reached += len(batch)
                if reached > done:
                    yield batch, reached

    def validation(self, count: int) -> list[list[Sample]]:
        examples = self._pairs.validation[:count]
        found = self._retriever.neighbours([example.code for example in examples])
        return batched([self._sample(*pair, random.Random(0)) for pair in zip(examples, found, strict=True)])

    def _chunk(self, rows: list[int], chance: random.Random) -> list[Sample]:
        training = self._pairs.training
        alone, poor = (int(len(rows) * share * self._withhold) for share in (_SHARE_ALONE, _SHARE_POOR))
        helped = rows[alone:]
        found = self._retriever.neighbours(
            [training[row].code for row in helped], [self._pairs.same_code[row] for row in helped]
        )
        shown = [*[[]] * alone, *(neighbours[-2:] for neighbours in found[:poor]), *found[poor:]]
        return [self._sample(training[row], neighbours, chance) for row, neighbours in zip(rows, shown, strict=True)]

    def _sample(self, example: Example, neighbours: Sequence[Neighbour], chance: random.Random) -> Sample:
        details = list(example.comment.details.items())
        details = chance.sample(details, min(len(details), _DETAILS_IN_A_SAMPLE))
        target = self._prompter.target(example.comment.summary, details)[: 2 * MAX_SENTENCE_TOKENS]
        return Sample(self._prompter.source(example.code, neighbours), target)


def batched(samples: list[Sample]) -> list[list[Sample]]:
    """Batches of about the same cost, each of samples that need little padding."""
    batches: list[list[Sample]] = [[]]
    longest_source = longest_target = 0

    def place(sample: Sample) -> tuple[int, int]:
        band = len(sample.source) // _LENGTH_STEP
        return band, len(sample.target) * (-1) ** band  # back and forth, so that bands join at like lengths

    for sample in sorted(samples, key=place):
        if len(batches[-1]) * (longest_source + longest_target) >= _BATCH_TOKENS:
            batches.append([])
            longest_source = longest_target = 0
        batches[-1].append(sample)
        longest_source, longest_target = (
            max(longest_source, len(sample.source)),
            max(longest_target, len(sample.target)),
        )
    return batches
