"""The hashed n-grams of the default encoder. Half the channels read names; the other half survive any renaming."""

from typing import NamedTuple

import numpy as np

from solkin.models.nodes import WORD_BITS, WORDS, Nodes, type_mask

CHANNELS = ("declared", "name", "pair", "named-4", "literal", "blind-2", "blind-4", "blind-8", "word")
CHANNEL_BITS = 18
BUCKETS = len(CHANNELS) << CHANNEL_BITS
MOST_REPEATS = 8
BAGS = 4

_BUCKET_BITS = (BUCKETS - 1).bit_length()
_BAG_STARTS = np.array([CHANNELS.index(first) << CHANNEL_BITS for first in ("declared", "name", "literal", "word")])
_LITERAL = type_mask("string_literal", "number_literal", "_number")
_DECLARES = type_mask("_definition", "struct_declaration", "error_declaration", "inheritance_specifier")
_FURTHEST_REFERENCE = 32
_MIX = np.uint32(0x9E3779B1)


class Bags(NamedTuple):
    """Four for each sequence: the names that it declares, all that reads its names, all that is blind to them, and
    for a contract the words in its names and strings.

    Bag `i` is `buckets[starts[i]:starts[i + 1]]`.
    """

    buckets: np.ndarray
    repeats: np.ndarray
    """How often each occurs again in its bag, up to MOST_REPEATS - 1."""
    starts: np.ndarray


def bags(nodes: Nodes) -> Bags:
    owners, positions, is_name = nodes.owners(), nodes.positions(), nodes.renamable()

    def doubled(grams: np.ndarray, size: int) -> np.ndarray:
        """From the n-gram that ends at each node, the one twice as long."""
        longer: np.ndarray = grams * _MIX
        longer ^= longer >> 15
        longer[size:] += grams[:-size] * (positions[size:] >= size)
        return longer

    named = (nodes.values >> 32).astype(np.uint32)
    is_literal = _LITERAL[nodes.types]
    blind = np.where(is_name | is_literal, nodes.types, named)
    linked = blind.copy()
    names = np.flatnonzero(is_name)
    linked[names] += _distances_back(nodes.values[names], owners[names]) << 8
    named_2, linked_2 = doubled(named, 1), doubled(linked, 1)
    follows_name = np.append(False, is_name[:-1]) & (positions > 0)
    declared = names[_DECLARES[nodes.types[names - 1]] & (positions[names] > 0)]
    pairs = np.flatnonzero(is_name | follows_name)
    literals = np.flatnonzero(is_literal)
    everywhere = slice(None)
    channels = [
        (named_2, declared),
        (named, names),
        (named_2, pairs),
        (doubled(named_2, 2), pairs),
        (named, literals),
        (linked_2, everywhere),
        (doubled(linked_2, 2), everywhere),
        (doubled(doubled(doubled(blind, 1), 2), 4), everywhere),
    ]
    count = len(nodes.starts) - 1
    # Narrow keys sort twice as fast.
    key_type: type[np.unsignedinteger] = np.uint32 if count < 1 << (31 - _BUCKET_BITS) else np.uint64
    bases = owners.astype(key_type) << _BUCKET_BITS
    found = [(bases[where], grams[where], number) for number, (grams, where) in enumerate(channels)]
    worded = np.flatnonzero(np.repeat(nodes.are_contracts(), nodes.lengths) & (is_name | is_literal))
    for place in range(WORDS):
        words = (nodes.words[worded] >> (place * WORD_BITS)).astype(np.uint32) & ((1 << WORD_BITS) - 1)
        worded = worded[words > 0]
        found.append((bases[worded], words[words > 0], len(channels)))
    keys = np.concatenate(
        [own + (((grams * _MIX) >> (32 - CHANNEL_BITS)) + np.uint32(n << CHANNEL_BITS)) for own, grams, n in found]
    )
    keys.sort()
    firsts = np.flatnonzero(np.append(len(keys) > 0, keys[1:] != keys[:-1]))
    repeats = np.minimum(np.append(firsts[1:], len(keys))[: len(firsts)] - firsts, MOST_REPEATS) - 1
    keys = keys[firsts]
    bounds = (np.arange(count + 1) << _BUCKET_BITS)[:, None] + _BAG_STARTS
    starts = np.searchsorted(keys, bounds.ravel()[: BAGS * count + 1].astype(key_type))
    return Bags((keys & ((1 << _BUCKET_BITS) - 1)).astype(np.int32), repeats, starts)


def _distances_back(names: np.ndarray, owners: np.ndarray) -> np.ndarray:
    """How many names ago each name last occurred, or 0. A consistent renaming leaves this as it is."""
    keys = np.sort(names >> 2 << 32 | np.arange(len(names), dtype=np.uint64))
    places = (keys & 0xFFFFFFFF).astype(np.int64)
    gaps = places[1:] - places[:-1]
    near = (keys[1:] >> 32 == keys[:-1] >> 32) & (gaps <= _FURTHEST_REFERENCE) & (np.diff(owners[places]) == 0)
    distances = np.zeros(len(names), np.uint32)
    # Coarse steps, so that a statement added in between seldom changes them.
    distances[places[1:][near]] = np.searchsorted((1, 2, 4, 8), gaps[near], "right")
    return distances


def rows_and_signs(buckets: np.ndarray, rows: int) -> tuple[np.ndarray, np.ndarray]:
    """Buckets share the table's rows. The sign makes those that collide cancel on average."""
    turns = buckets // rows
    return buckets - turns * rows, (1 - 2 * (turns & 1)).astype(np.float32)


def weight_slots(found: Bags, rarity: np.ndarray, rarities: int, are_contracts: np.ndarray) -> np.ndarray:
    """Where each n-gram's weight is, in a flat table by function or contract, channel, rarity and repeats."""
    level = np.repeat(are_contracts * len(CHANNELS), np.diff(found.starts[::BAGS]))
    channel = level + (found.buckets >> CHANNEL_BITS)
    slots: np.ndarray = (channel * rarities + rarity.take(found.buckets)) * MOST_REPEATS + found.repeats
    return slots
