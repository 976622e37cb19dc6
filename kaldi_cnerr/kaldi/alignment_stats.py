"""Account for the lattices that did not align, and tell a wrong model or lang directory by them."""

import logging
import threading
from pathlib import Path

import numpy as np

from kaldi_cnerr.core.columns import Column, Ints, ints, offsets_of, spans
from kaldi_cnerr.core.edit_distance import similarities
from kaldi_cnerr.core.errors import InputError, abbreviate, counted
from kaldi_cnerr.kaldi.lang_dir import WRONG_LANG, Lang
from kaldi_cnerr.kaldi.word_lengths import are_unrelated
from kaldi_cnerr.lattice.lexicon import Lexicon
from kaldi_cnerr.lattice.lexicon_fit import compare_with_lexicon, note_phone_counts
from kaldi_cnerr.lattice.word_alignment import WordSpans

logger = logging.getLogger(__name__)

WRONG_MODEL = "Give the final.mdl (`mdl`) and the lang directory (`lang`) that made the lattices"

_ENOUGH_UTTERANCES = 50
"""After this many utterances, a wrong model need not wait for the end to be reported."""
_MOST_EXAMINED = 200


class AlignmentStats:
    """Of one input. Any thread may add to it, and adding a lattice again changes nothing."""

    def __init__(self, name: str, lang: Lang, lexicon: Lexicon, model_path: Path | None) -> None:
        self._name, self._lang, self._lexicon = name, lang, lexicon
        self._aligner = f"{model_path} and {lang.path}"
        self._lock = threading.Lock()
        self._utterances: set[str] = set()
        self._unaligned: set[str] = set()
        self._against_lexicon: set[str] = set()
        """Those whose phones are sound, but that the lexicon could not cut into their words."""
        self._has_fit = np.zeros(len(lexicon.is_filler), bool)
        self._mismatches: dict[int, Ints] = {}
        self._phone_counts = np.zeros(
            0 if len(lexicon.length) else len(lexicon.is_filler), np.uint8
        )
        """Per word, as it was last spoken. Kept only where there are no pronunciations."""

    def add(self, aligned: WordSpans) -> None:
        keys = np.array(aligned.lattices.keys, object)
        has_boundaries, has_listing = len(self._lexicon.places), len(self._lexicon.length)
        with self._lock:
            self._utterances.update(keys)
            self._unaligned.update(keys[~aligned.is_aligned])
            if not has_boundaries:
                self._against_lexicon.update(keys[aligned.is_consistent & ~aligned.is_aligned])
            if has_boundaries and has_listing:
                self._mismatches |= compare_with_lexicon(aligned, self._lexicon, self._has_fit)
            if not has_listing:
                note_phone_counts(aligned, self._phone_counts)
            if len(self._utterances) >= _ENOUGH_UTTERANCES:
                self._check_model()

    def conclude(self) -> None:
        self._check_model()
        if len(failed := sorted(self._against_lexicon)) > 1:
            cause = f"in {len(failed):,} lattices the words' phones are not the lexicon's"
            raise InputError(self._name, f"{cause}: {abbreviate(failed)}", WRONG_LANG)
        self._check_words()
        if len(self._utterances) > 1:  # A service's single calls cannot afford it.
            self._check_lengths()
        if self._unaligned:
            count, names = counted(len(self._unaligned), "lattice"), sorted(self._unaligned)
            logger.warning(
                f"{self._name}: {count} could not be word-aligned; the words are kept, with rough "
                f"times: {abbreviate(names, 20)}"
            )

    def _check_model(self) -> None:
        if 2 * len(self._unaligned) > len(self._utterances):
            cause = (
                f"{len(self._unaligned)} of the {len(self._utterances)} lattices read cannot be "
                f"word-aligned with {self._aligner}"
            )
            raise InputError(self._name, cause, WRONG_MODEL)

    def _check_lengths(self) -> None:
        words = np.flatnonzero(self._phone_counts)
        if are_unrelated(words, self._phone_counts[words], self._lang.vocabulary):
            cause = f"in {self._lang.words_file} its words' lengths do not fit their phones"
            raise InputError(self._name, cause, WRONG_LANG)

    def _check_words(self) -> None:
        """A pronunciation that was only edited since the decode leaves the word's name right."""
        # An unknown-word model lets <unk> take any phones.
        words = [word for word in sorted(self._mismatches) if not self._has_fit[word]]
        words = [word for word in words if not self._lexicon.is_filler[word]]
        words = [word for word in words if self._lang.vocabulary.spelling(word) != self._lang.oov]
        if not words:
            return
        names = abbreviate(self._lang.vocabulary.spell(ints(words)))
        cause = (
            f"{counted(len(words), 'word')} never spoken as the lexicon of {self._lang.path} says"
        )
        signs = sum(self._signs_of_misnaming(word) for word in words[:_MOST_EXAMINED])
        if signs > 1:
            raise InputError(self._name, f"has {cause}, and so misnamed: {names}", WRONG_LANG)
        logger.warning(f"{self._name}: has {cause}, though much like it: {names}")

    def _signs_of_misnaming(self, word: int) -> int:
        lexicon, spoken = self._lexicon, self._mismatches[word]
        own = np.arange(*lexicon.word_offsets[word : word + 2])
        is_unlike_its_own = self._likeness(spoken, own).max(initial=0) < 0.5
        others = np.flatnonzero(
            (lexicon.length == len(spoken)) & (lexicon.phones[lexicon.first_phone] == spoken[0])
        )
        is_another_word = self._likeness(spoken, others).max(initial=0) == 1
        return int(is_unlike_its_own) + int(is_another_word)

    def _likeness(self, spoken: Ints, variants: Column) -> Column:
        lengths = self._lexicon.length[variants]
        listed = self._lexicon.phones[spans(self._lexicon.first_phone[variants], lengths)]
        phones, offsets = ints(np.r_[spoken, listed]), offsets_of(np.r_[len(spoken), lengths])
        return similarities(phones, offsets, np.zeros(len(variants)), 1 + np.arange(len(variants)))
