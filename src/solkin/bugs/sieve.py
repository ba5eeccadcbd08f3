"""Names the few patterns that a function may match, without parsing or aligning it."""

import re
from collections.abc import Iterable, Sequence
from fnmatch import translate
from functools import cache

import numpy as np
from numpy.typing import NDArray

from solkin.bugs.conditions import label
from solkin.bugs.fragments import body, subject
from solkin.bugs.signatures import Bug, Pattern
from solkin.solidity.code import Code
from solkin.solidity.letters import WITHOUT_CLASSES, letters
from solkin.solidity.runs import distinct, run_hashes

_RUN = 5
_RUNS_PER_FORM = 24
_LEAST_SHARE = 0.45

_Entry = tuple[Bug, Pattern]


class Sieve:
    def __init__(self, bugs: Iterable[Bug]) -> None:
        entries = [(bug, pattern) for bug in bugs for pattern in bug.patterns]
        self._whole = _WholeSieve([entry for entry in entries if entry[1].vulnerable and not entry[1].partial])
        self._partial = _PartialSieve([entry for entry in entries if entry[1].partial or not entry[1].vulnerable])

    def candidates(self, codes: Sequence[Code]) -> list[list[_Entry]]:
        both = zip(codes, self._whole.candidates([code.letters for code in codes]), strict=True)
        return [found + self._partial.candidates(label(code), code.letters) for code, found in both]


def _runs(texts: list[bytes]) -> tuple[NDArray[np.uint32], NDArray[np.intp]]:
    words = np.frombuffer(b"".join(texts).translate(WITHOUT_CLASSES), np.uint8).astype(np.uint32)
    return run_hashes(words, np.repeat(np.arange(len(texts)), list(map(len, texts))), _RUN)


class _WholeSieve:
    """By runs of words with the names blanked out: an edited copy keeps many of them."""

    def __init__(self, entries: list[_Entry]) -> None:
        self._entries = entries
        forms = [(number, form) for number, (_, pattern) in enumerate(entries) for form in pattern.vulnerable]
        self._entry_of = np.array([number for number, _ in forms], np.intp)
        hashes, owners = _runs([letters(form.content) for _, form in forms])
        pairs = distinct(owners << 32 | hashes)
        hashes, owners = pairs.astype(np.uint32), pairs >> 32
        # Each form is known by the runs that fewest other patterns have.
        _, inverse = np.unique(hashes, return_inverse=True)
        spread = np.bincount(distinct(inverse << 32 | self._entry_of[owners]) >> 32)[inverse]
        order = np.lexsort((hashes, spread, owners))
        kept = order[np.arange(len(order)) - np.searchsorted(owners[order], owners[order]) < _RUNS_PER_FORM]
        kept = kept[np.argsort(hashes[kept])]
        self._hashes, self._forms = hashes[kept], owners[kept]
        self._needs = _LEAST_SHARE * np.bincount(self._forms, minlength=len(forms))
        self._is_known = np.zeros(1 << 18, bool)
        self._is_known[self._hashes >> 14] = True

    def candidates(self, texts: list[bytes]) -> list[list[_Entry]]:
        hashes, owners = _runs(texts)
        maybe = self._is_known[hashes >> 14]
        pairs = distinct(owners[maybe] << 32 | hashes[maybe])
        first, last = (np.searchsorted(self._hashes, pairs.astype(np.uint32), side) for side in ("left", "right"))
        counts = last - first
        postings = np.arange(counts.sum()) + np.repeat(first - np.cumsum(counts) + counts, counts)
        pairs, hits = np.unique(np.repeat(pairs >> 32, counts) << 32 | self._forms[postings], return_counts=True)
        pairs = pairs[hits >= self._needs[pairs & 0xFFFFFFFF]]
        found: list[list[_Entry]] = [[] for _ in texts]
        for pair in distinct(pairs >> 32 << 32 | self._entry_of[pairs & 0xFFFFFFFF]).tolist():
            found[pair >> 32].append(self._entries[pair & 0xFFFFFFFF])
        return found


def _globs(pattern: Pattern) -> str:
    """An expression for the names that a pattern is open to; empty if that is any."""
    named = next((c.choices for c in pattern.conditions if c.name == "named" and c.is_wanted), ())
    globs = [choice.partition("/")[0] for choice in named]
    return "" if "{contract}" in globs else "|".join(map(translate, globs))


class _PartialSieve:
    """By name where a pattern says which, and then by its statements with the names blanked out: all must be there."""

    def __init__(self, entries: list[_Entry]) -> None:
        self._needles = {
            entry: [
                [
                    letters(subject(s)).decode("latin-1")
                    for i in body(form)
                    if (s := form.statements[i]).kind != "revert"
                ]
                for form in entry[1].vulnerable
            ]
            for entry in entries
        }
        self._globs = {entry: _globs(entry[1]) for entry in entries}
        self._distinct_globs = list(dict.fromkeys(filter(None, self._globs.values())))
        self._any_glob = re.compile("|".join(self._distinct_globs))
        self._entries_for = cache(self._fitting_entries)

    def _fitting_entries(
        self, globs: tuple[str, ...]
    ) -> tuple[list[_Entry], dict[str, list[tuple[_Entry, list[str]]]]]:
        """Of the patterns open to a name that fits `globs`: those without forms, and the rest by longest needle."""
        plain: list[_Entry] = []
        keyed: dict[str, list[tuple[_Entry, list[str]]]] = {}
        for entry, forms in self._needles.items():
            if self._globs[entry] in ("", *globs):
                plain += [] if forms else [entry]
                for needles in forms:
                    keyed.setdefault(max(needles, key=len, default=""), []).append((entry, needles))
        return plain, keyed

    def candidates(self, name: str, spelled: bytes) -> list[_Entry]:
        text = spelled.decode("latin-1")  # `in` is several times faster on a string
        globs = [glob for glob in self._distinct_globs if re.match(glob, name)] if self._any_glob.match(name) else []
        plain, keyed = self._entries_for(tuple(globs))
        held = (pair for key in filter(text.__contains__, keyed) for pair in keyed[key])
        return [*plain, *dict.fromkeys(entry for entry, needles in held if all(map(text.__contains__, needles)))]
