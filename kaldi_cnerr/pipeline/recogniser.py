"""What is known of the system behind an input, and the word lattices that this allows."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from kaldi_cnerr.columns import ints
from kaldi_cnerr.errors import InputError, blaming
from kaldi_cnerr.lattice.alignment import align_words
from kaldi_cnerr.lattice.arrays import Lattices
from kaldi_cnerr.lattice.networks import WordLattices
from kaldi_cnerr.lattice.phones import Transitions
from kaldi_cnerr.lattice.pruning import prune
from kaldi_cnerr.lattice.sorting import sort_lattices
from kaldi_cnerr.network import NULL, Vocabulary
from kaldi_cnerr.pipeline.frame_shift import find_frame_shift, has_too_many_states_for_chain
from kaldi_cnerr.pipeline.health import WRONG_MODEL, Health
from kaldi_cnerr.pipeline.options import Reading
from kaldi_cnerr.readers.content import WRONG_LANG, Hints, RawLattices
from kaldi_cnerr.readers.decode_dir import find_model
from kaldi_cnerr.readers.inputs import Input
from kaldi_cnerr.readers.lang_dir import Lang
from kaldi_cnerr.readers.transition_model import read_transition_model
from kaldi_cnerr.settings import Settings

_MILLISECOND = 0.001


@dataclass(frozen=True)
class Recogniser:
    lang: Lang | None
    model_path: Path | None
    model: Transitions | None
    frame_shift: float = math.nan
    frame_shift_origin: str = ""

    def word_lattices(
        self, raw: RawLattices, sweep: Sequence[Settings]
    ) -> tuple[WordLattices, Health]:
        vocabulary, ids = self.checked_vocabulary(raw), raw.transition_ids
        frame_shift = _MILLISECOND if ids is None else self.frame_shift
        if is_untimed(raw):
            # Counting words for time still tells the consensus where in the transcript a path is.
            raw = replace(
                raw, lattices=replace(raw.lattices, frames=ints(raw.lattices.word != NULL))
            )
            frame_shift = math.nan
        lattices = prune(_sorted(raw), sweep)
        keys = np.array(lattices.keys, object)
        health = Health(len(keys), pathless=keys[np.diff(lattices.offsets) == 0].tolist())
        is_aligned = np.full(len(keys), ids is None and not math.isnan(frame_shift))
        has_frames = ids is not None and not math.isnan(frame_shift)
        words = WordLattices(lattices, vocabulary, frame_shift, is_aligned, has_frames)
        if ids is None or not has_frames:
            return words, health
        if self.model is None or self.lang is None or self.lang.lexicon is None:
            boundaries = "word_boundary.int or align_lexicon.int"
            health.lacking = boundaries if self.model else "final.mdl (--mdl)"
            return words, health

        scale = 1 / sweep[len(sweep) // 2].lmwt
        spans = align_words(lattices, ids, self.model, self.lang.lexicon, scale)
        health.aligner = f"{self.model_path} and {self.lang.path}"
        health.unaligned = keys[~spans.is_aligned].tolist()
        health.misspelt = keys[~spans.fits_lexicon].tolist()
        return replace(
            words,
            lattices=spans.lattices,
            is_aligned=spans.is_aligned,
            spans=spans,
            phone_names=self.lang.phone_names,
            base_phone=self.lang.base_phone,
        ), health

    def checked_vocabulary(self, raw: RawLattices) -> Vocabulary:
        """Check the block's ids, by which kernels index tables without looking."""
        lattices, ids = raw.lattices, raw.transition_ids
        if self.model and ids is not None and len(ids):  # noqa: SIM102
            if ids.min() < 1 or ids.max() >= len(self.model.phone):
                at = ((ids < 1) | (ids >= len(self.model.phone))).argmax()
                cause = (
                    f"transition-id {ids[at]} is not in {self.model_path}, "
                    f"which has {len(self.model.phone) - 1}"
                )
                arc = np.searchsorted(lattices.detail, at, side="right") - 1
                raise InputError(raw.file, cause, WRONG_MODEL, _place(lattices, arc))
        if raw.vocabulary:
            return raw.vocabulary
        if self.lang is None:
            raise InputError(raw.file, "its words are integer ids", WRONG_LANG)
        if not (is_known := self.lang.has(lattices.word)).all():
            arc = is_known.argmin()
            cause = f"word id {lattices.word[arc]} is not in the words.txt of {self.lang.path}"
            raise InputError(raw.file, cause, WRONG_LANG, _place(lattices, arc))
        return self.lang.vocabulary


def is_untimed(raw: RawLattices) -> bool:
    return not raw.lattices.frames.any() and bool(raw.lattices.word.any())


def find_acoustic_model(source: Input, reading: Reading) -> tuple[Path | None, Transitions | None]:
    path = Path(reading.mdl) if reading.mdl else source.directory and find_model(source.directory)
    return path, read_transition_model(path) if path else None


def find_recogniser(
    source: Input, first: RawLattices, hints: Hints, reading: Reading
) -> Recogniser:
    lang, ids = hints.lang, first.transition_ids
    if ids is None or is_untimed(first):
        return Recogniser(lang, None, None)
    path, model = find_acoustic_model(source, reading)
    lexicon, recogniser = lang and lang.lexicon, Recogniser(lang, path, model)
    if model and lang and lexicon and model.phone.max() >= len(lexicon.is_silence):
        raise InputError(
            path, f"has phone {model.phone.max()}, which {lang.path} lacks", WRONG_MODEL
        )
    recogniser.checked_vocabulary(first)

    def is_plain_hmm() -> bool:
        if model or not lexicon:
            return bool(model and not model.may_be_subsampled)
        return has_too_many_states_for_chain(_sorted(first), ids, lexicon)

    def frames() -> dict[str, float]:
        return dict(zip(first.lattices.keys, _sorted(first).lengths.tolist(), strict=True))

    found = find_frame_shift(source, reading.frame_shift, path, hints.data, frames, is_plain_hmm)
    return Recogniser(lang, path, model, *found)


def _sorted(raw: RawLattices) -> Lattices:
    with blaming(raw.file, "Decode it again"):
        return sort_lattices(raw.lattices)


def _place(lattices: Lattices, arc: np.intp) -> str:
    return f"utterance {lattices.keys[int(np.searchsorted(lattices.offsets, arc, 'right')) - 1]}"
