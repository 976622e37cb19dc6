"""Kaldi sausages and their times, as the entries of text or binary archives."""

import struct
from itertools import pairwise

import numpy as np

from kaldi_cnerr.core.columns import Column
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.core.word_times import word_times


def format_sausages(networks: ConfusionNetworks, ids: Column, is_text: bool) -> list[bytes]:
    """`ids` gives each entry's word id. A slot's chosen word comes first, then the likeliest."""
    is_chosen = np.zeros(len(ids), bool)
    is_chosen[networks.chosen] = True
    # The rest of a one-best word's mass is unknown, and as a null arc it could outvote the word.
    kept = np.flatnonzero(is_chosen | ((networks.posterior > 1e-12) & networks.has_rivals))
    slot = networks.entry_slots[kept]
    kept = kept[np.lexsort((-networks.posterior[kept], ~is_chosen[kept], slot))]
    entries = zip(ids[kept].tolist(), networks.posterior[kept].tolist(), strict=True)
    bounds = np.searchsorted(slot, np.arange(len(networks.chosen) + 1)).tolist()
    if is_text:
        pairs = [b"%d %.7g" % entry for entry in entries]
        slots = [b"[ %b ]" % b" ".join(pairs[a:b]) for a, b in pairwise(bounds)]
        return _text(networks, slots, b" ")
    pairs = [struct.pack("<BiBf", 4, word, 4, posterior) for word, posterior in entries]
    return _binary(networks, [_list(pairs[a:b]) for a, b in pairwise(bounds)])


def format_times(networks: ConfusionNetworks, frame_shift: float, is_text: bool) -> list[bytes]:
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
    frames = (times / frame_shift).tolist()
    if is_text:
        return _text(networks, [b"%.7g %.7g" % (start, end) for start, end in frames], b" ; ")
    return _binary(networks, [struct.pack("<BfBf", 4, start, 4, end) for start, end in frames])


def _text(networks: ConfusionNetworks, slots: list[bytes], between: bytes) -> list[bytes]:
    return [between.join(slots[a:b]) + b"\n" for a, b in pairwise(networks.slot_offsets)]


def _binary(networks: ConfusionNetworks, slots: list[bytes]) -> list[bytes]:
    return [b"\0B" + _list(slots[a:b]) for a, b in pairwise(networks.slot_offsets)]


def _list(items: list[bytes]) -> bytes:
    """In Kaldi's binary form, a byte with its size comes before each number."""
    return struct.pack("<Bi", 4, len(items)) + b"".join(items)
