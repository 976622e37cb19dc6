# cython: boundscheck=True
"""Undo `--silence-label` in lattices that are aligned already: such a label is no word."""

from dataclasses import replace
from typing import Any

import cython
import numpy as np

from kaldi_cnerr.core.columns import Flags, Ints, offsets_of, reduce_groups, spans
from kaldi_cnerr.core.networks import NULL
from kaldi_cnerr.lattice.arrays import Lattices
from kaldi_cnerr.lattice.lexicon import Lexicon
from kaldi_cnerr.lattice.phones import PhoneStarts

IntView: Any = cython.typedef(cython.int[::1])
IntRows: Any = cython.typedef(cython.int[:, ::1])
FlagView: Any = cython.typedef(cython.uchar[::1])


def without_silence_labels(lattices: Lattices, starts: PhoneStarts, lexicon: Lexicon) -> Lattices:
    labelled = np.flatnonzero(_labelled_silences(lattices, starts, lexicon))
    if not len(labelled):
        return lattices
    word = lattices.word.copy()
    is_word = _is_pronounced(word[labelled], starts.rows[starts.offsets[labelled], 0], lexicon)
    word[labelled[~is_word]] = NULL
    return replace(lattices, word=word)


def _labelled_silences(lattices: Lattices, starts: PhoneStarts, lexicon: Lexicon) -> Flags:
    """Per arc. Only lattices whose every arc is one word or one silence have any."""
    offsets: IntView = lattices.offsets
    words: IntView = lattices.word
    begin: IntView = lattices.begin
    frames: IntView = lattices.frames
    start_offsets: IntView = starts.offsets
    start: IntRows = starts.rows
    word_offsets: IntView = lexicon.word_offsets
    is_silent_phone: FlagView = lexicon.is_silence.view(np.uint8)
    is_filler: FlagView = lexicon.is_filler.view(np.uint8)
    found: FlagView = np.zeros(len(words), np.uint8)
    for lattice in range(offsets.shape[0] - 1):
        for arc in range(offsets[lattice], offsets[lattice + 1]):
            word, first = words[arc], start_offsets[arc]
            phones = start_offsets[arc + 1] - first
            if phones == 0 or start[first, 1] != begin[arc]:
                is_whole: cython.bint = word == 0 and frames[arc] == 0
            elif phones == 1 and is_silent_phone[start[first, 0]]:
                is_listed: cython.bint = word_offsets[word + 1] > word_offsets[word]
                is_whole = word == 0 or not is_listed or is_filler[word]
                found[arc] = word != 0
            else:
                is_whole = word != 0
            if not is_whole:
                found[offsets[lattice] : arc + 1] = 0
                break
    return np.asarray(found).view(bool)


def _is_pronounced(words: Ints, phones: Ints, lexicon: Lexicon) -> Flags:
    """Whether each word has the one phone as a pronunciation, like a scored `sil`."""
    counts = lexicon.word_offsets[words + 1] - lexicon.word_offsets[words]
    variants = spans(lexicon.word_offsets[words], counts)
    matches = lexicon.phones[lexicon.first_phone[variants]] == np.repeat(phones, counts)
    matches &= lexicon.length[variants] == 1
    return reduce_groups(np.logical_or, matches, offsets_of(counts))
