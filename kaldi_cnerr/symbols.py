"""Categorical values as 64-bit hashes of their spellings, the same in every run and vocabulary."""

from hashlib import blake2b

import numpy as np

from kaldi_cnerr.columns import Column
from kaldi_cnerr.text import encode

_MIXER = np.uint64(0x9E3779B97F4A7C15)


def symbol(text: str) -> int:
    return int.from_bytes(blake2b(encode(text), digest_size=8).digest(), "little")


def folded_symbol(text: str) -> int:
    return symbol(text.lower())


def symbols(texts: list[str]) -> Column:
    return np.array(list(map(symbol, texts)), np.uint64)


def joined(first: Column, *rest: Column) -> Column:
    """The symbol of a tuple, whose later parts may be any whole numbers."""
    for column in rest:
        mixed = first * _MIXER
        first = (mixed ^ mixed >> np.uint64(32)) + column.astype(np.uint64, copy=False)
    return first
