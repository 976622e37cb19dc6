"""A confidence for each frame, to weight the derivatives in semi-supervised training."""

from itertools import pairwise

import numpy as np

from kaldi_cnerr.core.columns import Column
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.scored import Scored
from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.kaldi.decode_dir import USUAL_FRAME_SHIFT
from kaldi_cnerr.model.predictor import Predictor
from kaldi_cnerr.tasks.apply import score_corpus
from kaldi_cnerr.writers.archive import matrix_table, open_matrices
from kaldi_cnerr.writers.transcripts import sum_up


def write_weights(corpus: Corpus, predictor: Predictor, output: str) -> None:
    utterances = words = 0
    with open_matrices(matrix_table(output)) as add:
        for scored in score_corpus(corpus, predictor):
            weights = frame_weights(scored, corpus.reading.frame_shift)
            for key, vector in zip(scored.networks.keys, weights, strict=True):
                add(key, vector)
            utterances, words = utterances + len(weights), words + len(scored.confidence)
    sum_up(output, utterances, words)


def frame_weights(scored: Scored, frame_shift: float | None) -> list[Column]:
    """A word's frames have its confidence. Others have the probability that no word is missing."""
    networks = scored.networks
    if not networks.is_timed:
        cause = "the input has no times, and weights need them"
        raise InputError(f"utterance {networks.keys[0]}", cause, "Give `times`")
    shift = networks.frame_shift or frame_shift or USUAL_FRAME_SHIFT
    edges = np.rint(np.column_stack(scored.times) / shift).astype(int)
    levels = np.column_stack((scored.confidence, 1 - scored.deletions))
    lengths = np.rint(networks.duration / shift).astype(int)
    of_entries = networks.posterior if scored.entry_confidence is None else scored.entry_confidence
    weights = []
    for index, (first, stop) in enumerate(pairwise(networks.word_offsets)):
        begin, end = networks.slot_offsets[index : index + 2]
        opening = networks.entry_offsets[
            begin : networks.word_slots[first] if first < stop else end
        ]
        bounds = np.r_[0, edges[first:stop].ravel(), lengths[index]].clip(0, lengths[index])
        values = np.r_[of_entries[opening].prod(), levels[first:stop].ravel()]
        weights.append(np.repeat(values, np.diff(np.maximum.accumulate(bounds))))
    return weights
