"""A table of features, and arithmetic that many families share."""

from typing import TypeAlias

import numpy as np

from kaldi_cnerr.core.columns import Column, Floats, reduce_groups
from kaldi_cnerr.core.networks import ConfusionNetworks

Table: TypeAlias = dict[str, Column]
"""Columns with a row for each word: real numbers, or `symbols` if they are uint64."""
VOTES = "votes"
"""The evidence, in networks widened for correction, of how many witnesses have each entry."""
_VOTE = 0.3
LEAST_SUPPORT = 0.002
"""An entry with less `support` is not worth weighing."""


def logit(probability: Column, floor: float = 1e-5) -> Floats:
    return np.log((probability + floor) / (np.maximum(1 - probability, 0) + floor))


def slot_sums(networks: ConfusionNetworks, values: Column) -> Column:
    """Per word: the sum over its slot's entries."""
    return reduce_groups(np.add, values, networks.entry_offsets)[networks.word_slots]


def weighed(networks: ConfusionNetworks, rescaling: str) -> Floats:
    """The entries' posteriors at other scales or, if the input has none, the plain ones."""
    return networks.evidence.get(rescaling, networks.posterior)


def support(networks: ConfusionNetworks) -> Floats:
    """Per entry, from 0 to 1: how seriously to take it. A witness's word has no posterior."""
    mass = np.nan_to_num(weighed(networks, "fifth")).clip(0, 1)
    return np.maximum(mass, _VOTE * (networks.evidence.get(VOTES, 0) > 0))
