"""What is known of the system behind an input, and the word lattices that this allows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from kaldi_cnerr.errors import InputError, blaming
from kaldi_cnerr.lattice.alignment import align_words
from kaldi_cnerr.lattice.arrays import Lattices
from kaldi_cnerr.lattice.networks import WordLattices
from kaldi_cnerr.lattice.phones import Transitions
from kaldi_cnerr.lattice.pruning import prune
from kaldi_cnerr.lattice.sorting import sort_lattices
from kaldi_cnerr.pipeline.health import WRONG_LANG, WRONG_MODEL, Health
from kaldi_cnerr.pipeline.options import Reading
from kaldi_cnerr.readers import decode_dir
from kaldi_cnerr.readers.data_dir import DataDir
from kaldi_cnerr.readers.inputs import Input
from kaldi_cnerr.readers.kaldi_lattice import RawLattices
from kaldi_cnerr.readers.lang_dir import MISSING, Lang
from kaldi_cnerr.readers.transition_model import read_transition_model
from kaldi_cnerr.settings import Settings

_WINDOW_OVERHANG = 0.015
"""Kaldi's 25 ms window leaves this much of a recording without a frame."""


@dataclass(frozen=True)
class Recogniser:
    lang: Lang
    model_path: Path | None
    model: Transitions | None
    frame_shift: float
    frame_shift_origin: str

    def word_lattices(
        self, raw: RawLattices, sweep: Sequence[Settings]
    ) -> tuple[WordLattices, Health]:
        self._check_ids(raw)
        lattices = prune(_sorted(raw), sweep)
        keys, lang = np.array(lattices.keys, object), self.lang
        health = Health(len(keys), pathless=keys[np.diff(lattices.offsets) == 0].tolist())
        words = WordLattices(lattices, lang.vocabulary, self.frame_shift, np.zeros(len(keys), bool))
        if self.model is None or lang.lexicon is None:
            boundaries = "word_boundary.int or align_lexicon.int"
            health.lacking = boundaries if self.model else "final.mdl (--mdl)"
            return words, health

        health.aligner = f"{self.model_path} and {lang.path}"
        scale = 1 / sweep[len(sweep) // 2].lmwt
        spans = align_words(lattices, raw.transition_ids, self.model, lang.lexicon, scale)
        health.unaligned = keys[~spans.is_aligned].tolist()
        health.misspelt = keys[~spans.fits_lexicon].tolist()
        return replace(
            words,
            lattices=spans.lattices,
            is_aligned=spans.is_aligned,
            spans=spans,
            phone_names=lang.phone_names,
            base_phone=lang.base_phone,
        ), health

    def _check_ids(self, raw: RawLattices) -> None:
        """Kernels index tables by these ids without looking."""
        lattices, spellings = raw.lattices, self.lang.vocabulary.spellings
        unknown = lattices.word >= len(spellings)
        if self.lang.has_gaps and not unknown.any():
            unknown = self.lang.vocabulary.map(lattices.word, MISSING.__eq__) & (lattices.word > 0)
        if unknown.any():
            arc = unknown.argmax()
            cause = f"word id {lattices.word[arc]} is not in the words.txt of {self.lang.path}"
            raise InputError(raw.file, cause, WRONG_LANG, _place(lattices, arc))
        ids = raw.transition_ids
        if self.model and len(ids) and (ids.min() < 1 or ids.max() >= len(self.model.phone)):
            at = ((ids < 1) | (ids >= len(self.model.phone))).argmax()
            cause = (
                f"transition-id {ids[at]} is not in {self.model_path}, "
                f"which has {len(self.model.phone) - 1}"
            )
            arc = np.searchsorted(lattices.detail, at, side="right") - 1
            raise InputError(raw.file, cause, WRONG_MODEL, _place(lattices, arc))


def find_recogniser(
    source: Input, first: RawLattices, lang: Lang | None, data: DataDir | None, reading: Reading
) -> Recogniser:
    if lang is None:
        raise InputError(source.name, "its words are integer ids", WRONG_LANG)
    path = Path(reading.mdl) if reading.mdl else None
    if path is None and source.directory:
        path = decode_dir.find_model(source.directory)
    model = read_transition_model(path) if path else None
    if model and lang.lexicon and model.phone.max() >= len(lang.lexicon.is_silence):
        cause = f"has phone {model.phone.max()}, which {lang.path} lacks"
        raise InputError(path, cause, WRONG_MODEL)

    homes = [path.parent] if path else []
    if source.directory:
        homes.append(decode_dir.parent_of(source.directory))
    if shift := reading.frame_shift:
        origin = "--frame-shift"
    elif shift := next(filter(None, map(decode_dir.find_frame_shift, homes)), None):
        origin = "beside the acoustic model"
    elif data and (shift := _frame_shift_from_durations(first, data)):
        origin = "the data's durations"
    elif model and not model.may_be_subsampled:
        shift, origin = decode_dir.USUAL_FRAME_SHIFT, "not a chain model"
    else:
        cause = "nothing gives the frame shift, and this may be a chain model"
        raise InputError(source.name, cause, "Give --frame-shift: 0.03 for chain, else 0.01")
    return Recogniser(lang, path, model, shift, origin)


def _frame_shift_from_durations(raw: RawLattices, data: DataDir) -> float | None:
    durations = np.array([data.durations.get(key, 0) for key in raw.lattices.keys])
    if not durations.any():
        return None
    frames = _sorted(raw).lengths
    known = (durations > 0) & (frames > 0)
    if not known.any():
        return None
    shift = np.median((durations[known] - _WINDOW_OVERHANG) / frames[known])
    # Short utterances blur the ratio, so one near a multiple of 10 ms is taken to be that.
    usual = round(shift, 2)
    return float(usual if abs(shift - usual) < 0.04 * usual else round(shift, 4))


def _sorted(raw: RawLattices) -> Lattices:
    with blaming(raw.file, "Decode it again"):
        return sort_lattices(raw.lattices)


def _place(lattices: Lattices, arc: np.intp) -> str:
    return f"utterance {lattices.keys[int(np.searchsorted(lattices.offsets, arc, 'right')) - 1]}"
