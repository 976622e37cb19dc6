# cython: boundscheck=False
"""Hold the words of lattices against what the lang directory says of them."""

from typing import Any

import cython
import numpy as np

from kaldi_cnerr.core.columns import Flags, Ints
from kaldi_cnerr.lattice.lexicon import Lexicon
from kaldi_cnerr.lattice.word_alignment import WordSpans

IntView: Any = cython.typedef(cython.int[::1])
Strided: Any = cython.typedef(cython.int[:])
FlagView: Any = cython.typedef(cython.uchar[::1])


def mark_words(words: Strided, is_listed: Flags, is_used: Flags) -> int:
    """Mark each as used, up to the first that is not listed. Return that one's index, or -1."""
    listed: FlagView = is_listed.view(np.uint8)
    used: FlagView = is_used.view(np.uint8)
    unknown: cython.Py_ssize_t = -1
    with cython.nogil:
        for arc in range(words.shape[0]):
            word: cython.int = words[arc]
            if word and not (0 < word < listed.shape[0] and listed[word]):
                unknown = arc
                break
            used[word] = True
    return unknown


def note_phone_counts(spans: WordSpans, counts: FlagView) -> None:
    """Per word: how many phones it was last spoken with, up to 255."""
    word_of: IntView = spans.lattices.word
    span_of: IntView = spans.lattices.detail
    spoken_count: Strided = spans.phone_count
    with cython.nogil:
        for arc in range(word_of.shape[0]):
            counts[word_of[arc]] = min(spoken_count[span_of[arc]], 255)


def compare_with_lexicon(spans: WordSpans, lexicon: Lexicon, has_fit: Flags) -> dict[int, Ints]:
    """Mark the words that fit a pronunciation. Return those that had yet to, with their phones.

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
    fits: FlagView = has_fit.view(np.uint8)
    fits[0] = True  # Silence is no word.
    is_misfit: FlagView = np.zeros(len(word_of), np.uint8)
    with cython.nogil:
        for arc in range(word_of.shape[0]):
            word: cython.int = word_of[arc]
            if fits[word] or spoken_count[span_of[arc]] == 0:
                continue
            first, count = first_spoken[span_of[arc]], spoken_count[span_of[arc]]
            for variant in range(word_offsets[word], word_offsets[word + 1]):
                same: cython.int = 0
                while (
                    same < min(count, listed_count[variant])
                    and spoken[first + same] == listed[first_listed[variant] + same]
                ):
                    same += 1
                fits[word] |= same == count
            is_misfit[arc] = not fits[word]

    arcs = np.flatnonzero(np.asarray(is_misfit).view(bool))
    last_spans = dict(
        zip(spans.lattices.word[arcs].tolist(), spans.lattices.detail[arcs], strict=True)
    )
    return {
        misfit: spans.phone[spans.first_phone[span] :][: spans.phone_count[span]].copy()
        for misfit, span in last_spans.items()
    }
