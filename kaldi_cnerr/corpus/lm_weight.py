"""Choose the LM weight that gives the fewest errors, where nothing else gives one."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from kaldi_cnerr.core.columns import Column, reduce_groups
from kaldi_cnerr.core.decode_options import DecodeOptions
from kaldi_cnerr.core.records import record
from kaldi_cnerr.corpus.blocks import Block, LatticeBlock, only
from kaldi_cnerr.corpus.labeller import Labeller

LM_WEIGHTS = (*range(1, 21), 22, 25, 30)
TUNING_WORDS = 30_000
"""The LM weight is chosen on the first blocks that hold this many reference words."""
FEW_WORDS = 1_000
_STANDARD_ERRORS = 2
"""By which a weight must beat the default, on few words."""
_DEFAULT = LM_WEIGHTS.index(10)


@record
class LmWeightTrials:
    weights: list[float]
    keys: list[str]
    errors: Column
    """Weights by utterances."""
    words: int

    def best(self, left_out: frozenset[str] = frozenset()) -> float:
        errors = self.errors[:, [key not in left_out for key in self.keys]]
        totals = errors.sum(axis=1)
        # Small sets tie over a range of weights, whose middle is the safest.
        tied = np.flatnonzero(totals == totals.min())
        best = tied[len(tied) // 2]
        if self.words < FEW_WORDS:
            saved = errors[_DEFAULT] - errors[best]
            if saved.sum() <= _STANDARD_ERRORS * np.sqrt((saved**2).sum()):
                return self.weights[_DEFAULT]
        return self.weights[best]

    @property
    def reason(self) -> str:
        """For the choice of `best`."""
        if self.words < FEW_WORDS and self.best() == self.weights[_DEFAULT]:
            return "no other is clearly better on so few words"
        return "best WER"


def try_lm_weights(
    blocks: Iterator[Block], labeller: Labeller, most_words: float = TUNING_WORDS
) -> tuple[LmWeightTrials | None, list[Block]]:
    """The trials, unless the first block has its LM weight; and the blocks that were taken.

    Utterances with no reference are passed over.
    """
    taken: list[Block] = []
    weights: list[float] = []
    keys, errors, words = [], [], 0
    for block in only(blocks, labeller.references.words):
        taken.append(block)
        if not isinstance(block, LatticeBlock) or not block.has_default_lmwt:
            break
        weights = weights or [round(w * block.settings.lmwt / 10, 6) for w in LM_WEIGHTS]
        by_weight = []
        decode = replace(block, transcript=None)
        for networks in decode.build(partial(_at_each, weights), with_evidence=False):
            labels = labeller.label(networks)[0]
            wrong = reduce_groups(np.add, labels.is_wrong.astype(int), networks.word_offsets)
            by_weight.append(wrong + labels.deleted_words)
        keys += block.keys
        errors.append(np.array(by_weight))
        words += int(labels.reference_words.sum())
        if words >= most_words:
            break
    return LmWeightTrials(weights, keys, np.hstack(errors), words) if keys else None, taken


def _at_each(weights: list[float], options: DecodeOptions) -> list[DecodeOptions]:
    return [replace(options, lmwt=lmwt) for lmwt in weights]


def with_lmwt(block: Block, lmwt: float | None) -> Block:
    if lmwt is None or not isinstance(block, LatticeBlock) or not block.has_default_lmwt:
        return block
    return replace(block, settings=replace(block.settings, lmwt=lmwt))
