"""Sentences and words as the aligner takes them."""

import re
from collections.abc import Sequence

import numpy as np

from kaldi_cnerr.core.columns import Column, Floats, Ints, ints, offsets_of, spans
from kaldi_cnerr.core.records import record
from kaldi_cnerr.core.text import encode

OPEN, OR, CLOSE = -1, -2, -3
"""The tokens around and between alternatives. No alternative is empty."""

BRACE_MARKS = ("{ ", "/ ", "} ")
"""Around and between alternatives. The space sets them apart from any word."""

NULL_WORD, OPTIONAL, FRAGMENT = 1, 2, 4
"""The bits of a word's kind: `@`, `(word)` and `wor-`."""

_TAGS = re.compile(r"(?<!\\);.*")


@record
class Sentences:
    tokens: Ints
    """Indices of words, or `OPEN`, `OR` and `CLOSE`."""
    offsets: Ints

    def select(self, chosen: Column) -> "Sentences":
        sizes = np.diff(self.offsets)[chosen]
        return Sentences(self.tokens[spans(self.offsets[chosen], sizes)], offsets_of(sizes))


@record
class MatchRules:
    key: Ints
    """The same for words that are spelled the same."""
    kind: Ints
    skip_cost: Floats
    """Of inserting or deleting the word."""
    letters: Column
    letter_offsets: Ints


def plain_rules(words: Sequence[str]) -> MatchRules:
    return _rules(words, [0] * len(words))


def sclite_rules(words: Sequence[str]) -> MatchRules:
    """Words as `sclite -F -D` reads them."""
    parsed = [unmarked(word) for word in words]
    return _rules([spelling for spelling, _ in parsed], [kind for _, kind in parsed])


def unmarked(word: str) -> tuple[str, int]:
    """A word's spelling without sclite's marks, and the kind that they give it."""
    if (";" in word or "\\" in word) and not word.startswith("{"):
        word = _TAGS.sub("", word).replace("\\", "")
    if len(word) > 1:
        word = word.removesuffix("*")
    if word.startswith("(") and word.endswith(")"):
        return word[1:-1], (OPTIONAL | FRAGMENT) if word.endswith("-)") else OPTIONAL
    if word == "@":
        return word, NULL_WORD
    return word, FRAGMENT if word.startswith("-") or word.endswith("-") else 0


def _rules(spellings: Sequence[str], kinds: Sequence[int]) -> MatchRules:
    keys: dict[str, int] = {}
    key, kind = ints([keys.setdefault(word, len(keys)) for word in spellings]), ints(kinds)
    skip_cost = np.select([kind & NULL_WORD > 0, kind & OPTIONAL > 0], [np.float32(0.001), 2], 3)
    encoded = list(map(encode, spellings))
    letters = np.frombuffer(bytearray().join(encoded), np.uint8)
    return MatchRules(key, kind, skip_cost.astype(float), letters, offsets_of([*map(len, encoded)]))
