"""Pairs of code and comment from a corpus, with duplicates and templates kept once and a part held out."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from solkin.errors import SolkinError
from solkin.inputs.workspace import Paths, Workspace
from solkin.solidity.code import Code
from solkin.writing.comments import comment_key
from solkin.writing.examples import Example, code_key, examples_in

FEWEST_PAIRS = 40
_VALIDATION_SHARE = 0.2


class Pairs(NamedTuple):
    training: list[Example]
    same_code: list[Sequence[int]]
    """For each training pair, those with the same code, itself among them. It may never retrieve one of these."""
    validation: list[Example]
    """Neither their code nor their comments are in `training`."""


def read_pairs(corpus: Paths, validation: int, log: Callable[[str], None]) -> Pairs:
    by_comment: dict[str, Example] = {}
    unread = 0
    for read in Workspace(corpus, follow_imports=False).map(examples_in):
        unread += read.status != "read"
        for example in read.result or ():
            by_comment.setdefault(comment_key(example.comment.summary), example)
    if unread:
        log(f"{unread:,} files could not be read in full")
    by_code: dict[bytes, list[Example]] = defaultdict(list)
    for example in by_comment.values():
        code = example.code
        by_code[code_key(Code(code.text, code.kind, code.name))].append(example)  # a copy, to keep no tokens
    if len(by_code) < FEWEST_PAIRS:
        raise SolkinError(f"the corpus has {len(by_code)} distinct commented definitions; {FEWEST_PAIRS} are needed")
    groups = [by_code[key] for key in sorted(by_code)]  # the keys are hashes, so this is a fixed shuffle
    held_out = min(validation, int(len(groups) * _VALIDATION_SHARE))
    pairs = Pairs([], [], [group[0] for group in groups[:held_out]])
    for group in groups[held_out:]:
        pairs.same_code.extend([range(len(pairs.training), len(pairs.training) + len(group))] * len(group))
        pairs.training.extend(group)
    return pairs
