"""Names the few patterns that a function may match, by runs of words with the names blanked out."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain

from solkin.bugs.signatures import Bug, Pattern
from solkin.solidity.code import Code
from solkin.solidity.words import MESSAGE, NAME_MARKS

_RUN = 5
_RUNS_PER_FORM = 10
_LEAST_SHARE = 0.5


class _Alphabet(dict[str, str]):
    """One character for each word, and the same one for all names, so that runs of words are substrings."""

    def __missing__(self, word: str) -> str:
        if word.startswith((*NAME_MARKS, MESSAGE)):
            return "n"
        return self.setdefault(word, chr(0x100 + len(self) % 0xD000))


class Sieve:
    def __init__(self, bugs: Iterable[Bug]) -> None:
        self._alphabet = _Alphabet()
        self._patterns = [(bug, pattern) for bug in bugs for pattern in bug.patterns]
        forms = {
            (number, frozenset(self._runs(form.content))): None
            for number, (_, pattern) in enumerate(self._patterns)
            for form in pattern.vulnerable
        }
        spread = Counter(chain.from_iterable(runs for _, runs in forms))
        self._needs: list[tuple[int, float]] = []
        self._postings: dict[str, list[int]] = {}
        for number, runs in forms:
            # Runs that are mostly names occur everywhere.
            telling = sorted(runs, key=lambda run: (max(run.count("n"), 2), spread[run], run))[:_RUNS_PER_FORM]
            for run in telling:
                self._postings.setdefault(run, []).append(len(self._needs))
            self._needs.append((number, _LEAST_SHARE * len(telling)))

    def _runs(self, words: list[str]) -> list[str]:
        text = "".join(map(self._alphabet.__getitem__, words))
        return [text[i : i + _RUN] for i in range(len(text) - _RUN + 1)]

    def candidates(self, code: Code) -> list[tuple[Bug, Pattern]]:
        shared = self._postings.keys() & self._runs(code.content)
        hits = Counter(chain.from_iterable(map(self._postings.__getitem__, shared)))
        numbers = {self._needs[form][0] for form, count in hits.items() if count >= self._needs[form][1]}
        return [self._patterns[number] for number in sorted(numbers)]
