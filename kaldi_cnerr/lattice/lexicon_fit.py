# cython: boundscheck=False
"""Find the words of aligned lattices that were not spoken as the lexicon says."""

from typing import Any

import cython
import numpy as np

from kaldi_cnerr.core.columns import Column, Ints
from kaldi_cnerr.lattice.lexicon import Lexicon
from kaldi_cnerr.lattice.word_alignment import WordSpans

IntView: Any = cython.typedef(cython.int[::1])
Strided: Any = cython.typedef(cython.int[:])
FlagView: Any = cython.typedef(cython.uchar[::1])


def compare_with_lexicon(spans: WordSpans, lexicon: Lexicon) -> tuple[Column, dict[int, Ints]]:
    """The words that fit a pronunciation at least once; and each other word, with its phones.

    A word's first phones are enough, since a decoder may stop in the middle of it.
    """
    word_of: IntView = spans.lattices.word
    span_of: IntView = spans.lattices.detail
    first_spoken: Strided = spans.first_phone
    spoken_count: Strided = spans.phone_count
    spoken: Strided = spans.phone
    word_offsets: IntView = lexicon.word_offsets
    first_listed: IntView = lexicon.first_phone
    listed_count: IntView = lexicon.length
    listed: IntView = lexicon.phones
    fits: FlagView = np.zeros(len(lexicon.is_filler), np.uint8)
    with cython.nogil:
        for arc in range(word_of.shape[0]):
            word, span = word_of[arc], span_of[arc]
            count = spoken_count[span]
            if word == 0 or fits[word] or count == 0:
                continue
            for variant in range(word_offsets[word], word_offsets[word + 1]):
                same: cython.int = 0
                while (
                    same < min(count, listed_count[variant])
                    and spoken[first_spoken[span] + same] == listed[first_listed[variant] + same]
                ):
                    same += 1
                fits[word] |= same == count

    has_fit, arcs = np.asarray(fits).view(bool), spans.lattices
    misfits = {}
    for index in np.flatnonzero(~has_fit[arcs.word] & (arcs.word > 0)):
        first, size = spans.first_phone[arcs.detail[index]], spans.phone_count[arcs.detail[index]]
        if size:
            misfits[int(arcs.word[index])] = spans.phone[first : first + size].copy()
    return np.flatnonzero(has_fit), misfits
