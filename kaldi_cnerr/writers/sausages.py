"""Kaldi sausages and their times, as text archives."""

from itertools import pairwise

import numpy as np

from kaldi_cnerr.columns import Column
from kaldi_cnerr.network import Networks
from kaldi_cnerr.text import encode
from kaldi_cnerr.word_times import word_times


def format_sausages(networks: Networks, ids: Column) -> bytes:
    """`ids` gives each entry's word id. A slot's chosen word comes first, then the likeliest."""
    is_chosen = np.zeros(len(ids), bool)
    is_chosen[networks.chosen] = True
    # The rest of a one-best word's mass is unknown, and as a null arc it could outvote the word.
    kept = np.flatnonzero(is_chosen | (networks.posterior > 1e-12) & networks.has_rivals)
    kept = kept[
        np.lexsort((-networks.posterior[kept], ~is_chosen[kept], networks.entry_slots[kept]))
    ]
    pairs = list(map("{} {:.7g}".format, ids[kept].tolist(), networks.posterior[kept].tolist()))
    bounds = np.searchsorted(
        networks.entry_slots[kept], np.arange(len(networks.chosen) + 1)
    ).tolist()
    return _lines(networks, [f"[ {' '.join(pairs[a:b])} ]" for a, b in pairwise(bounds)], " ")


def format_times(networks: Networks, frame_shift: float) -> bytes:
    """A pair for each slot, in frames: a word's own times, and for a null slot the gap."""
    times = np.zeros((len(networks.chosen), 2))
    times[networks.word_slots] = np.column_stack(word_times(networks)).clip(0)
    is_null = np.ones(len(times), bool)
    is_null[networks.word_slots] = False
    for (first, stop), duration in zip(
        pairwise(networks.slot_offsets), networks.duration, strict=True
    ):
        own, gaps = times[first:stop], is_null[first:stop]
        before = np.maximum.accumulate(own[:, 1])
        closes = np.r_[~gaps[1:], True][: len(own)]
        after = np.where(closes, np.r_[own[1:, 0], duration][: len(own)], before)
        own[gaps] = np.column_stack((before, np.maximum(before, after)))[gaps]
    return _lines(networks, [f"{a:.7g} {b:.7g}" for a, b in (times / frame_shift).tolist()], " ; ")


def _lines(networks: Networks, slots: list[str], between: str) -> bytes:
    rows = zip(networks.keys, pairwise(networks.slot_offsets), strict=True)
    return encode("".join(f"{key} {between.join(slots[a:b])}\n" for key, (a, b) in rows))
