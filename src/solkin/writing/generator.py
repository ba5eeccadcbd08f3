"""The sequence-to-sequence model, run by CTranslate2."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import ctranslate2
from tokenizers import Tokenizer

from solkin.errors import SolkinError
from solkin.parallel import processors
from solkin.writing.prompts import MAX_SENTENCE_TOKENS, Prompter, Recipe

_BATCH = 16
_REPEATED_TOKENS = 6
_MOST_REMEMBERED = 10_000

Ids = tuple[int, ...]


class Search(NamedTuple):
    beams: int
    drafts: int
    """The search goes on until it has this many. The later ones are the longer."""


class Draft(NamedTuple):
    text: str
    log_chance: float
    tokens: int


class Generator:
    def __init__(self, folder: Path, recipe: Recipe) -> None:
        try:
            self._model = ctranslate2.Translator(str(folder), inter_threads=processors(), intra_threads=1)
            tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        except Exception as error:  # tokenizers raises nothing narrower
            raise SolkinError(f"the model in {folder} is damaged: {error}") from None
        self.prompter = Prompter(tokenizer, recipe)
        self._ids: dict[str, int] = tokenizer.get_vocab()
        self._pieces = {number: piece for piece, number in self._ids.items()}
        self._made: dict[tuple[Search, Ids, Ids], list[Draft]] = {}

    def drafts(
        self, sources: Sequence[list[int]], search: Search, prefixes: Sequence[list[int]] | None = None
    ) -> list[list[Draft]]:
        """For each source, the likeliest texts that follow its prefix, up to the next bar.

        Code bases repeat their definitions, so what was asked before is answered from memory.
        """
        made = self._made = self._made if len(self._made) < _MOST_REMEMBERED else {}
        asked = zip(sources, prefixes or [[]] * len(sources), strict=True)
        keys = [(search, tuple(source), tuple(prefix)) for source, prefix in asked]
        if new := [key for key in dict.fromkeys(keys) if key not in made]:
            _, inputs, starts = zip(*new, strict=True)
            made.update(zip(new, self._search(inputs, search, starts), strict=True))
        return [made[key] for key in keys]

    def _search(self, sources: Sequence[Ids], search: Search, starts: Sequence[Ids]) -> list[list[Draft]]:
        prefixes = starts if any(starts) else None
        results = self._model.translate_batch(
            [self._spelled(source) for source in sources],
            [self._spelled(prefix) for prefix in prefixes] if prefixes else None,
            max_batch_size=_BATCH,
            beam_size=search.beams,
            num_hypotheses=search.drafts,
            patience=search.drafts / search.beams,
            length_penalty=0,
            end_token=[self.prompter.bar],
            disable_unk=True,
            no_repeat_ngram_size=0 if prefixes else _REPEATED_TOKENS,
            min_decoding_length=2,
            max_decoding_length=MAX_SENTENCE_TOKENS + max(map(len, starts), default=0),
            return_scores=True,
        )
        return [
            [self._draft(pieces[len(start) :], score) for pieces, score in zip(r.hypotheses, r.scores, strict=True)]
            for r, start in zip(results, starts, strict=True)
        ]

    def _spelled(self, ids: Ids) -> list[str]:
        return [self._pieces[number] for number in ids]

    def _draft(self, pieces: list[str], log_chance: float) -> Draft:
        text = self.prompter.tokenizer.decode([self._ids[piece] for piece in pieces if piece in self._ids])
        return Draft(" ".join(text.split()), log_chance, len(pieces) + 1)
