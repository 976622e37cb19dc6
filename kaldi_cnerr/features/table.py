"""What feature families take and give."""

from dataclasses import dataclass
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
class Aids:
    """Knowledge from outside the networks."""


def logit(probability: Column, floor: float = 1e-5) -> Floats:
    return np.log((probability + floor) / (np.maximum(1 - probability, 0) + floor))
