"""Learn to correct. Each stage learns from what the one before said of speakers it had not seen."""

import math
from dataclasses import replace
from itertools import pairwise

import numpy as np

from kaldi_cnerr.core.columns import Floats
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.records import record
from kaldi_cnerr.features.correction.choices import ACTION
from kaldi_cnerr.model.chooser import Chooser, likeliest, with_confidences
from kaldi_cnerr.model.chooser_training import fit_chooser
from kaldi_cnerr.model.corrected_words import TEMPLATES, corrected_words
from kaldi_cnerr.model.crf import Crf
from kaldi_cnerr.model.encoding import Encoder
from kaldi_cnerr.model.examples import Examples
from kaldi_cnerr.model.presets import Preset
from kaldi_cnerr.model.regularisation import (
    FOLDS,
    HeadOptions,
    held_out_probabilities,
    training_folds,
)
from kaldi_cnerr.tasks.correction_data import SPELLING
from kaldi_cnerr.tasks.training_data import relabelled

CORRECTED = Preset(TEMPLATES)
"""For the CRFs of the corrected words."""
_MOST_WORDS = 50_000
"""To learn from. Each has some twenty choices, and each of those a hundred attributes."""
_STANDARD_ERRORS = 2
"""By which correction must win on held-out speakers."""


@record
class LearntChoices:
    chooser: Chooser
    corrected: Examples | None
    """The transcripts as corrected out of fold, or None if that did not make them better."""
    facts: dict[str, float]


def learn_choices(
    words: Examples, choices: Examples, encoder: Encoder, crf: Crf, task: HeadOptions, source: str
) -> LearntChoices:
    """`encoder`, `crf` and `task` are the error head, whose confidences the chooser sees."""
    sample = np.arange(0, len(words.offsets) - 1, math.ceil(len(words) / _MOST_WORDS))
    words, choices = words.take(sample), choices.take(sample)
    folds = training_folds(words, FOLDS)
    if len(np.unique(folds[np.diff(words.offsets) > 0])) < 2:
        cause = "is one utterance, and `correct` needs some to hold out"
        raise InputError(source, cause, "Cut it into segments, or add more")
    confidence = 1 - held_out_probabilities(encoder, words, task, folds, crf)
    choices = with_word_confidences(choices, confidence, words)
    chooser, probability = fit_chooser(choices, folds)

    corrected = corrected_examples(choices, probability)
    before, after = words.utterances["errors"], corrected.utterances["errors"]
    saved, length = before - after, max(sum(map(len, words.utterances["ref"])), 1)
    facts = {
        "wer_before": round(100 * int(before.sum()) / length, 2),
        "wer_after": round(100 * int(after.sum()) / length, 2),
    }
    wins = saved.sum() > _STANDARD_ERRORS * math.sqrt((saved**2).sum())
    return LearntChoices(chooser, corrected if wins else None, facts)


def with_word_confidences(choices: Examples, confidence: Floats, words: Examples) -> Examples:
    """With the confidences of the decoded words among the features."""
    table = with_confidences(choices.table, choices.offsets, confidence, words.offsets)
    return replace(choices, table=table)


def corrected_examples(choices: Examples, probability: Floats) -> Examples:
    """The likeliest words, labelled as any transcript is."""
    chosen = likeliest(choices.table[ACTION], probability)
    table, offsets = corrected_words(choices.table, choices.offsets, probability, chosen)
    words = table.pop(SPELLING).tolist()
    sentences = [words[start:stop] for start, stop in pairwise(offsets.tolist())]
    return relabelled(choices.utterances, sentences, table)
