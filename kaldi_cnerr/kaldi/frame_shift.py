"""Find how long a frame is. Chain models' frames are three times the usual, so we never guess."""

import math
from collections.abc import Callable
from pathlib import Path

import numpy as np

from kaldi_cnerr.core.columns import Column, reduce_groups, spans
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.records import record
from kaldi_cnerr.kaldi.data_dir import DataDir
from kaldi_cnerr.kaldi.decode_dir import USUAL_FRAME_SHIFT, find_subsampling
from kaldi_cnerr.kaldi.tables import read_number
from kaldi_cnerr.kaldi.vosk_model import VoskModel
from kaldi_cnerr.lattice.arrays import Lattices
from kaldi_cnerr.lattice.lexicon import Lexicon
from kaldi_cnerr.lattice.paths import best_paths

_WINDOW_OVERHANG = 0.015
"""Kaldi's 25 ms window leaves this much of a recording without a frame."""
_TOLERANCE = 0.04
_ENOUGH_UTTERANCES = 3
_COMMON_SHIFTS = (0.005, 0.008, 0.01, 0.0125, 0.015, 0.016, 0.02, 0.025, 0.03, 0.04, 0.06)
_CORRECT = "Give `data` the directory that was decoded, correct the file, or give `frame_shift`"


@record
class FrameShift:
    seconds: float
    origin: str


@record
class _Measured:
    """The shift that turns the lattices' frames into the data's durations."""

    seconds: float
    is_firm: bool
    """False if the utterances disagree, as when silence was dropped before decoding."""


def find_frame_shift(
    name: str,
    homes: list[Path],
    vosk: VoskModel | None,
    data: DataDir | None,
    frames: dict[str, int],
    is_plain_hmm: Callable[[], bool],
) -> FrameShift:
    """`homes` may be the acoustic model's directory. `frames` gives some utterances' lengths."""
    measured = _measure(frames, data.durations) if data else None
    for home in homes:
        if seconds := _read_shift(home / "frame_shift"):
            stated = FrameShift(seconds, "beside the acoustic model")
            return _confirmed(stated, home / "frame_shift", measured)

    factor = next((found for found in map(find_subsampling, homes) if found), None)
    origin = "beside the acoustic model"
    if factor is None and vosk:
        factor, origin = vosk.subsampling, "the Vosk model"
    base, path = _feature_shift(data, vosk)
    if measured and measured.is_firm:
        if base:
            factor = factor or max(round(measured.seconds / base), 1)
        # No file says that the features are 10 ms apart, so the durations know better.
        elif not factor or not is_same_shift(measured.seconds, factor * USUAL_FRAME_SHIFT):
            return FrameShift(measured.seconds, "the data's durations")
    if factor is None and is_plain_hmm():
        factor, origin = 1, "not a chain model"

    if factor and base:
        return _confirmed(FrameShift(factor * base, f"{factor:g} times {path}"), path, measured)
    if factor:
        return FrameShift(factor * USUAL_FRAME_SHIFT, origin)
    if measured:
        return FrameShift(measured.seconds, "the data's durations")
    cause = "nothing gives the frame shift, and this may be a chain model"
    raise InputError(name, cause, "Give `frame_shift`: 0.03 for chain, else 0.01")


def is_same_shift(this: float, that: float) -> bool:
    return math.isclose(this, that, rel_tol=_TOLERANCE)


def _feature_shift(
    data: DataDir | None, vosk: VoskModel | None
) -> tuple[float | None, Path | None]:
    """The shift before subsampling, and the file that states it."""
    if data and (seconds := _read_shift(data.path / "frame_shift")):
        # Kaldi's get_frame_shift.sh only estimates it.
        return _snapped(seconds), data.path / "frame_shift"
    if vosk and vosk.feature_shift:
        return vosk.feature_shift, vosk.conf
    return None, None


def _read_shift(path: Path) -> float | None:
    if (seconds := read_number(path)) is not None and not 1e-3 <= seconds <= 1:
        raise InputError(path, f"the shift is {seconds:g}", "Write it in seconds, as in 0.01")
    return seconds


def _confirmed(stated: FrameShift, path: Path | None, measured: _Measured | None) -> FrameShift:
    if measured and measured.is_firm and not is_same_shift(stated.seconds, measured.seconds):
        cause = (
            f"makes a lattice frame {stated.seconds:g} s long, but the data's durations make it "
            f"{measured.seconds:g} s"
        )
        raise InputError(path, cause, _CORRECT)
    return stated


def _measure(frames: dict[str, int], durations: dict[str, float]) -> _Measured | None:
    keys = [key for key, count in frames.items() if count > 0 and durations.get(key, 0) > 0.1]
    if not keys:
        return None
    seconds = np.array([durations[key] for key in keys]) - _WINDOW_OVERHANG
    counts = np.array([frames[key] for key in keys])
    shift = _snapped(float(np.median(seconds / counts)))
    fits = np.abs(seconds - counts * shift) <= np.maximum(2 * shift, 0.01 * seconds)
    is_plausible = len(keys) >= _ENOUGH_UTTERANCES or shift in _COMMON_SHIFTS
    return _Measured(shift, is_firm=bool(is_plausible and fits.mean() >= 0.8))


def _snapped(shift: float) -> float:
    """Short utterances blur the ratio, so one near a common shift is taken to be that."""
    nearest = min(_COMMON_SHIFTS, key=lambda common: abs(common - shift))
    return nearest if is_same_shift(shift, nearest) else round(shift, 4)


def has_too_many_states_for_chain(
    lattices: Lattices, transition_ids: Column, lexicon: Lexicon
) -> bool:
    """A chain model's phone has two transition-ids at most, and so has a silence between words."""
    arcs = np.flatnonzero(best_paths(lattices, lattices.costs(0.1))[0])
    ids = transition_ids[spans(lattices.detail[arcs], lattices.frames[arcs])]
    words = lattices.word[arcs][lattices.word[arcs] > 0]
    phones = reduce_groups(np.maximum, lexicon.length, lexicon.word_offsets)[words]
    most = 2 * (phones.sum() + len(words) + 2 * len(lattices.keys))
    return bool(phones.all() and np.count_nonzero(np.diff(ids)) > most)
