"""What feature families take and give."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from kaldi_cnerr.columns import Column, Floats, reduce_groups
from kaldi_cnerr.network import Networks

if TYPE_CHECKING:
    from kaldi_cnerr.features.frames import FrameFeatures
    from kaldi_cnerr.features.opinion import SecondOpinion
    from kaldi_cnerr.language.neural import NeuralModel
    from kaldi_cnerr.language.ngram import NgramModel
    from kaldi_cnerr.language.parser import Parser

Table: TypeAlias = dict[str, Column]
"""Columns with a row for each word: real numbers, or `symbols` if they are uint64."""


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
    """Knowledge from outside the networks. Each is named after the family that uses it."""

    listed: WordTable | None = None
    ngram: "NgramModel | None" = None
    neural: "NeuralModel | None" = None
    syntax: "Parser | None" = None
    opinion: "SecondOpinion | None" = None
    frames: "FrameFeatures | None" = None


def logit(probability: Column, floor: float = 1e-5) -> Floats:
    return np.log((probability + floor) / (np.maximum(1 - probability, 0) + floor))


def slot_sums(networks: Networks, values: Column) -> Column:
    """Per word: the sum over its slot's entries."""
    return reduce_groups(np.add, values, networks.entry_offsets)[networks.word_slots]


def weighed(networks: Networks, rescaling: str) -> Floats:
    """The entries' posteriors at other scales or, if the input has none, the plain ones."""
    return networks.evidence.get(rescaling, networks.posterior)
