"""What feature families take and give."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import numpy as np

from kaldi_cnerr.columns import Column, Floats
from kaldi_cnerr.network import Vocabulary


@dataclass(frozen=True)
class Symbols:
    """A categorical column. Models know symbols by spelling, never by code."""

    codes: Column
    vocabulary: Vocabulary


Table: TypeAlias = dict[str, Floats | Symbols]
"""Columns with a row for each word."""


@dataclass(frozen=True)
class WordTable:
    """A user's own numbers for each word."""

    spellings: list[str]
    values: Floats

    @cached_property
    def rows(self) -> dict[str, int]:
        return {spelling: row for row, spelling in enumerate(self.spellings)}

    @cached_property
    def typical(self) -> Floats:
        """What a word that the table lacks is given."""
        return np.median(self.values, axis=0)


@dataclass(frozen=True)
class Aids:
    """Knowledge from outside the networks."""

    word_table: WordTable | None = None


def logit(probability: Column, floor: float = 1e-5) -> Floats:
    return np.log((probability + floor) / (np.maximum(1 - probability, 0) + floor))
