"""Find how long a frame is. Chain models' frames are three times the usual, so we never guess."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from kaldi_cnerr.columns import Column, reduce_groups, spans
from kaldi_cnerr.errors import InputError
from kaldi_cnerr.lattice.arrays import Lattices
from kaldi_cnerr.lattice.lexicon import Lexicon
from kaldi_cnerr.lattice.paths import best_paths
from kaldi_cnerr.readers import decode_dir
from kaldi_cnerr.readers.data_dir import DataDir
from kaldi_cnerr.readers.inputs import Input

_WINDOW_OVERHANG = 0.015
"""Kaldi's 25 ms window leaves this much of a recording without a frame."""


def find_frame_shift(
    source: Input,
    given: float | None,
    model_path: Path | None,
    data: DataDir | None,
    frames: Callable[[], dict[str, float]],
    is_plain_hmm: Callable[[], bool],
) -> tuple[float, str]:
    """The shift, and how it was known. `frames` gives some utterances' lengths."""
    homes = [model_path.parent] if model_path else []
    if source.directory:
        homes.append(decode_dir.parent_of(source.directory))
    if given:
        return given, "--frame-shift"
    if shift := next(filter(None, map(decode_dir.find_frame_shift, homes)), None):
        return shift, "beside the acoustic model"
    if data and data.durations and (shift := _from_durations(frames(), data.durations)):
        return shift, "the data's durations"
    if is_plain_hmm():
        return decode_dir.USUAL_FRAME_SHIFT, "not a chain model"
    cause = "nothing gives the frame shift, and this may be a chain model"
    raise InputError(source.name, cause, "Give --frame-shift: 0.03 for chain, else 0.01")


def _from_durations(frames: dict[str, float], durations: dict[str, float]) -> float | None:
    known = [
        (durations[key], n) for key, n in frames.items() if n > 0 and durations.get(key, 0) > 0.1
    ]
    if not known:
        return None
    shift = float(np.median([(seconds - _WINDOW_OVERHANG) / n for seconds, n in known]))
    # Short utterances blur the ratio, so one near a multiple of 10 ms is taken to be that.
    usual = round(shift, 2)
    return usual if abs(shift - usual) < 0.04 * usual else round(shift, 4)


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
