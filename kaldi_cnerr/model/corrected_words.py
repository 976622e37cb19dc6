"""Features of a corrected transcript's words, for the CRFs that give them confidences."""

import numpy as np

from kaldi_cnerr.core.columns import (
    Column,
    Floats,
    Ints,
    group_means,
    kept_offsets,
    owners,
    shifted,
)
from kaldi_cnerr.features.correction.choices import ACTION, KEEPS, NULLS, slot_rows
from kaldi_cnerr.features.table import Table, logit
from kaldi_cnerr.features.templates import WITH_NEIGHBOURS, templates_of
from kaldi_cnerr.model.chooser import CONFIDENCES

_NAME = "corrected"
TEMPLATES = (
    *templates_of(_NAME, "probability", WITH_NEIGHBOURS, scale=5),
    *templates_of(_NAME, "kept_confidence other is_changed", WITH_NEIGHBOURS, scale=2),
    *templates_of(_NAME, "null missing_before missing_after", scale=2),
    *templates_of(_NAME, "first last utterance deleted_before deleted_after"),
    *templates_of("*", "*.vote *.vote_certainty", WITH_NEIGHBOURS, hinges=1),
    *templates_of("entry", "word letters room"),
)


def corrected_words(
    table: Table, offsets: Ints, probability: Floats, chosen: Column
) -> tuple[Table, Ints]:
    """From each slot's chosen row: the words' features, and utterance to words."""
    action, bounds = table[ACTION], slot_rows(table[ACTION])
    is_word, is_changed = ~np.isin(action[chosen], NULLS), ~np.isin(action[chosen], KEEPS)
    slots, rows = np.flatnonzero(is_word), chosen[is_word]
    word_offsets, slot_offsets = kept_offsets(offsets, rows), kept_offsets(offsets, chosen)
    own, inside, null = probability[rows], np.ones(len(rows)), probability[bounds[:-1]]

    # An utterance has one gap more than it has words.
    gap_of_slot = slots.searchsorted(np.arange(len(chosen))) + owners(slot_offsets)
    gap_before, gaps = gap_of_slot[slots], len(rows) + len(offsets)
    missing = np.log(np.bincount(gap_of_slot, ~is_word * (1 - null), gaps) + 0.01)
    deleted = 1.0 * (np.bincount(gap_of_slot, ~is_word & is_changed, gaps) > 0)
    features = {
        "probability": logit(own, 1e-4),
        "kept_confidence": ~is_changed[slots] * table[CONFIDENCES[1]][rows],
        "is_changed": 1.0 * is_changed[slots],
        "other": logit(probability[bounds[1:] - 1][slots], 1e-3),
        "null": logit(null[slots], 1e-3),
        "missing_before": missing[gap_before],
        "missing_after": missing[gap_before + 1],
        "deleted_before": deleted[gap_before],
        "deleted_after": deleted[gap_before + 1],
        "first": 1 - shifted(inside, word_offsets, -1),
        "last": 1 - shifted(inside, word_offsets, 1),
        "utterance": group_means(own, word_offsets)[owners(word_offsets)],
    }
    named = {f"{_NAME}.{name}": column for name, column in features.items()}
    return {name: column[rows] for name, column in table.items()} | named, word_offsets
