"""A softmax over each slot's choices, in which a feature's weight depends on the action."""

import numpy as np

from kaldi_cnerr.core.columns import Column, Floats, Ints, group_argmax, owners, sizes_of
from kaldi_cnerr.core.records import record
from kaldi_cnerr.features.correction.choices import (
    ACTION,
    ENTRY,
    KEEPS,
    OTHERS,
    WORDS_BEFORE,
    Action,
    slot_rows,
)
from kaldi_cnerr.features.registry import families_of
from kaldi_cnerr.features.table import Table, logit
from kaldi_cnerr.model.encoding import DesignMatrix, Encoder

CONFIDENCES = tuple(f"{ENTRY}.confidence{place}" for place in ("_before", "", "_after"))
"""The features that `with_confidences` adds."""


@record
class Chooser:
    encoder: Encoder
    weights: Floats
    """By attribute and action."""
    bias: Floats
    """By action."""

    @property
    def families(self) -> set[str]:
        return families_of(self.encoder.features) - {ENTRY}

    def probabilities(self, table: Table) -> Floats:
        """That each row is what was said."""
        action = table[ACTION]
        design = self.encoder.encode(table, len(action))
        return softmax(row_scores(design, action, self.weights, self.bias), slot_rows(action))


def row_scores(design: DesignMatrix, action: Column, weights: Floats, bias: Floats) -> Floats:
    real = len(design.values)
    by_action = weights[:real].T.astype(design.values.dtype) @ design.values
    symbolic = weights[real + design.codes, action].sum(axis=0)
    return by_action[action, np.arange(len(action))] + symbolic + bias[action]


def softmax(scores: Floats, offsets: Ints) -> Floats:
    starts, sizes = offsets[:-1], sizes_of(offsets)
    odds = np.exp(scores - np.maximum.reduceat(scores, starts).repeat(sizes))
    return odds / np.add.reduceat(odds, starts).repeat(sizes)


def likeliest(action: Column, probability: Floats) -> Column:
    """Each slot's row. Where the truth is "other", any choice makes one error, so that is moot."""
    merit = np.where(np.isin(action, OTHERS), -1, probability + 1e-9 * np.isin(action, KEEPS))
    return group_argmax(merit, slot_rows(action))


def with_confidences(table: Table, offsets: Ints, confidence: Floats, word_offsets: Ints) -> Table:
    """Add what the CRF thinks of the slot's word, and of the words on either side."""
    utterance, has_word = owners(offsets), table[ACTION] < Action.KEEP_GAP
    first, stop = word_offsets[utterance], word_offsets[utterance + 1]
    own = first + table[WORDS_BEFORE]
    words = (
        np.where(own > first, own - 1, -1),
        np.where(has_word, own, -1),
        np.where(own + has_word < stop, own + has_word, -1),
    )
    odds = np.append(logit(confidence, 1e-3), 0)
    return table | {name: odds[word] for name, word in zip(CONFIDENCES, words, strict=True)}
