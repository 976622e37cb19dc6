"""Word alignment of a block, with the checks that tell a wrong model or lang directory."""

from dataclasses import replace

import numpy as np

from kaldi_cnerr.core.columns import Flags, Ints, offsets_of, reduce_groups, spans
from kaldi_cnerr.core.networks import NULL
from kaldi_cnerr.lattice.arrays import Lattices
from kaldi_cnerr.lattice.lexicon import Lexicon
from kaldi_cnerr.lattice.phones import PhoneStarts, TransitionModel, find_phone_starts
from kaldi_cnerr.lattice.sorting import sort_lattices
from kaldi_cnerr.lattice.word_alignment import WordSpans, cut_into_words


def align_words(
    lattices: Lattices,
    transition_ids: Ints,
    model: TransitionModel,
    lexicon: Lexicon,
    acoustic_scale: float,
) -> WordSpans:
    """Align sorted lattices, whose ids must lie within the model and the lexicon."""
    starts = find_phone_starts(lattices, transition_ids, model, lexicon.places)
    lattices = _without_silence_labels(lattices, starts, lexicon)
    aligned = cut_into_words(lattices, starts, lexicon, acoustic_scale)
    return replace(aligned, lattices=sort_lattices(aligned.lattices))


def _without_silence_labels(lattices: Lattices, starts: PhoneStarts, lexicon: Lexicon) -> Lattices:
    """Undo `--silence-label` in lattices that are aligned already: such a label is no word."""
    if not len(starts.phone):
        return lattices
    phones = np.diff(starts.offsets)
    first = np.minimum(starts.offsets[:-1], len(starts.phone) - 1)
    is_labelled = lattices.word != NULL
    opens_with_phone = (phones > 0) & (starts.frame[first] == lattices.begin)
    is_silence = (phones == 1) & lexicon.is_silence[starts.phone[first]]
    is_listed = lexicon.word_offsets[lattices.word + 1] > lexicon.word_offsets[lattices.word]
    is_speech = is_listed & ~lexicon.is_filler[lattices.word]
    is_unit = np.where(is_silence, ~(is_labelled & is_speech), is_labelled)
    is_whole = (opens_with_phone & is_unit) | ((lattices.frames == 0) & ~is_labelled)
    was_aligned = reduce_groups(np.logical_and, is_whole, lattices.offsets)
    if not was_aligned.any():
        return lattices
    inserted = np.flatnonzero(
        np.repeat(was_aligned, np.diff(lattices.offsets)) & is_silence & is_labelled
    )
    word = lattices.word.copy()
    is_word = _is_pronounced(word[inserted], starts.phone[first[inserted]], lexicon)
    word[inserted[~is_word]] = NULL
    return replace(lattices, word=word)


def _is_pronounced(words: Ints, phones: Ints, lexicon: Lexicon) -> Flags:
    """Whether each word has the one phone as a pronunciation, like a scored `sil`."""
    counts = lexicon.word_offsets[words + 1] - lexicon.word_offsets[words]
    variants = spans(lexicon.word_offsets[words], counts)
    matches = lexicon.phones[lexicon.first_phone[variants]] == np.repeat(phones, counts)
    matches &= lexicon.length[variants] == 1
    return reduce_groups(np.logical_or, matches, offsets_of(counts))
