"""What is known of the system behind an input, and the word lattices that this allows."""

import logging
import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from kaldi_cnerr.core.columns import ints, sizes_of
from kaldi_cnerr.core.decode_options import DecodeOptions
from kaldi_cnerr.core.errors import InputError, abbreviate, counted
from kaldi_cnerr.core.networks import NULL, Vocabulary
from kaldi_cnerr.corpus.acoustic_model import AcousticModel
from kaldi_cnerr.corpus.inputs import Input
from kaldi_cnerr.kaldi.alignment_stats import WRONG_MODEL, AlignmentStats
from kaldi_cnerr.kaldi.frame_shift import (
    FrameShift,
    has_too_many_states_for_chain,
)
from kaldi_cnerr.kaldi.graph_check import check_against_graph
from kaldi_cnerr.kaldi.lang_dir import WRONG_LANG
from kaldi_cnerr.lattice.align import align_words
from kaldi_cnerr.lattice.arrays import Lattices
from kaldi_cnerr.lattice.cost_scale import is_scaled_already
from kaldi_cnerr.lattice.lexicon_fit import mark_words
from kaldi_cnerr.lattice.networks import WordLattices
from kaldi_cnerr.lattice.pruning import prune
from kaldi_cnerr.readers.content import RawLattices, ReaderContext, sorted_from

logger = logging.getLogger(__name__)

_MILLISECOND = 0.001
_SAMPLE = 100
"""How many lattices show an input's frame shift and the scale of its costs."""


class WordAligner:
    """Makes one input's lattices into word lattices, and checks that its files belong together."""

    def __init__(
        self,
        source: Input,
        first: RawLattices,
        context: ReaderContext,
        find_model: Callable[[], AcousticModel],
    ) -> None:
        self._source, self._first, self._lang = source, first, context.lang
        self._without_path: set[str] = set()
        self._is_used = np.zeros(len(context.lang.vocabulary) if context.lang else 0, bool)
        self._model: AcousticModel | None = None
        self._stats: AlignmentStats | None = None
        self.frame_shift: FrameShift | None = None
        if first.transition_ids is None or is_untimed(first):
            return
        self._model = model = find_model()
        self._check_ids(first)
        if model.transitions and context.lang and context.lang.lexicon:
            self._stats = AlignmentStats(
                source.name, context.lang, context.lang.lexicon, model.path
            )
        lengths = self._sample.lengths.tolist() if context.data else []
        frames = dict(zip(self._sample.keys, lengths, strict=False))
        self.frame_shift = model.frame_shift(source, context.data, frames, self._is_plain_hmm)

    @cached_property
    def is_scaled_already(self) -> bool:
        """Other formats state their scales, or have defaults of their own."""
        return self._first.transition_ids is not None and is_scaled_already(self._sample)

    def word_lattices(self, raw: RawLattices, sweep: Sequence[DecodeOptions]) -> WordLattices:
        vocabulary, ids = self._check_ids(raw), raw.transition_ids
        is_timed = not is_untimed(raw)
        if not is_timed:
            # Counting words for time still tells the consensus where in the transcript a path is.
            counted_words = replace(raw.lattices, frames=ints(raw.lattices.word != NULL))
            raw = replace(raw, lattices=counted_words)
        is_sample = raw is self._first and len(raw.lattices.keys) <= _SAMPLE
        lattices = prune(self._sample if is_sample else sorted_from(raw.file, raw.lattices), sweep)
        keys = np.array(lattices.keys, object)
        self._without_path.update(keys[sizes_of(lattices.offsets) == 0])
        nowhere = np.zeros(len(keys), bool)
        if is_timed and ids is None:
            return WordLattices(lattices, vocabulary, _MILLISECOND, ~nowhere, has_frames=False)
        if not is_timed or ids is None or self.frame_shift is None:
            return WordLattices(lattices, vocabulary, math.nan, nowhere, has_frames=False)

        words = WordLattices(lattices, vocabulary, self.frame_shift.seconds, nowhere, True)
        lang, transitions = self._lang, self._model and self._model.transitions
        if not (self._stats and transitions and lang and lang.lexicon):
            return words
        scale = 1 / sweep[len(sweep) // 2].lmwt
        spans = align_words(lattices, ids, transitions, lang.lexicon, scale)
        self._stats.add(spans)
        return replace(
            words,
            lattices=spans.lattices,
            is_aligned=spans.is_aligned,
            spans=spans,
            phone_names=lang.phone_names,
            transition_model=transitions.fingerprint,
        )

    def conclude(self) -> None:
        """The checks that need the whole input, and the warnings."""
        name = self._source.name
        if self._stats:
            self._stats.conclude()
        if self._lang and len(words := np.flatnonzero(self._is_used)):
            is_proven = self._lang.confirm_spellings(words) and self._stats is not None
            if self._source.directory and not is_proven:
                check_against_graph(self._source.directory, self._lang, words)
        if self._model and not self._stats:
            self._model.warn_of_rough_times(name)
        if self._without_path:
            count = counted(len(self._without_path), "lattice")
            logger.warning(
                f"{name}: {count} had no complete path, and so "
                f"no words: {abbreviate(sorted(self._without_path), 20)}"
            )

    @cached_property
    def _sample(self) -> Lattices:
        lattices = self._first.lattices
        if len(lattices.keys) <= _SAMPLE:
            return sorted_from(self._first.file, lattices)
        offsets = lattices.offsets[: _SAMPLE + 1]
        first = lattices.take(
            np.arange(offsets[-1]), offsets=offsets, initial=lattices.initial[:_SAMPLE]
        )
        return sorted_from(self._first.file, replace(first, keys=lattices.keys[:_SAMPLE]))

    def _is_plain_hmm(self) -> bool:
        if self._model and self._model.transitions:
            return self._model.is_plain_hmm()
        ids, lexicon = self._first.transition_ids, self._lang.lexicon if self._lang else None
        if ids is None or lexicon is None:
            return False
        return has_too_many_states_for_chain(self._sample, ids, lexicon)

    def _check_ids(self, raw: RawLattices) -> Vocabulary:
        """Kernels index tables by these ids without looking. Return what spells the words."""
        lattices, ids, model = raw.lattices, raw.transition_ids, self._model
        if model and model.transitions and ids is not None and len(ids):
            count = len(model.transitions.phone) - 1
            if ids.min() < 1 or ids.max() > count:
                at = ((ids < 1) | (ids > count)).argmax()
                cause = f"transition-id {ids[at]} is not in {model.path}, which has {count}"
                arc = int(np.searchsorted(lattices.detail, at, side="right")) - 1
                raise InputError(raw.file, cause, WRONG_MODEL, _place(lattices, arc))
        if raw.vocabulary is not None:
            return raw.vocabulary
        if self._lang is None:
            raise InputError(raw.file, "its words are integer ids", WRONG_LANG)
        if (arc := mark_words(lattices.word, self._lang.vocabulary.is_listed, self._is_used)) >= 0:
            cause = f"word id {lattices.word[arc]} is not in the words.txt of {self._lang.path}"
            raise InputError(raw.file, cause, WRONG_LANG, _place(lattices, arc))
        return self._lang.vocabulary


def is_untimed(raw: RawLattices) -> bool:
    return not raw.lattices.frames.any() and bool(raw.lattices.word.any())


def _place(lattices: Lattices, arc: int) -> str:
    return f"utterance {lattices.keys[int(np.searchsorted(lattices.offsets, arc, 'right')) - 1]}"
