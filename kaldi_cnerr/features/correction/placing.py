"""Find where the words of a witness, or of the references, fall among the slots."""

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags, Floats, Ints, coded, floats, ints, owners
from kaldi_cnerr.core.errors import error_context
from kaldi_cnerr.core.networks import NULL, ConfusionNetworks
from kaldi_cnerr.core.records import record
from kaldi_cnerr.features.table import support
from kaldi_cnerr.scoring.labels import TOO_LONG
from kaldi_cnerr.scoring.slot_alignment import PricedSlots, align_with_slots

# Any entry is cheaper than a word that the slot lacks, and the likelier the cheaper.
_UNLIKELIEST, _FOR_A_WORD, _IN_A_GAP, _EXTRA = 0.45, 0.9, 1.0, 1.2


@record
class Placed:
    """Per word."""

    slot: Ints
    is_extra: Flags
    """Whether it needs a slot of its own, before that one."""
    entry: Column
    """Or -1, if the slot lacks it."""


def place(
    networks: ConfusionNetworks,
    spellings: list[str],
    offsets: Ints,
    words: list[str],
    times: Floats | None = None,
) -> Placed:
    """`spellings` is the networks' vocabulary, in the form in which `words` are compared."""
    _, codes = coded([*spellings, *words])
    key, keys = codes[networks.word], codes[len(spellings) :]
    cost = _UNLIKELIEST * (1 - support(networks) ** 0.3)
    cost[networks.chosen] = 0
    slots = PricedSlots(
        networks.slot_offsets,
        networks.entry_offsets,
        key,
        floats(cost),
        np.where(networks.word[networks.chosen] == NULL, _IN_A_GAP, _FOR_A_WORD),
        _EXTRA,
        *slot_spans(networks),
    )
    with error_context(f"the batch from utterance {networks.keys[0]}", TOO_LONG):
        known = np.full(len(words), np.nan) if times is None else floats(times)
        slot, is_extra = align_with_slots(slots, ints(offsets), keys, known)

    word_of_slot = np.full(len(networks.chosen), -1)
    word_of_slot[slot[~is_extra]] = np.flatnonzero(~is_extra)
    word = word_of_slot[networks.entry_slots]
    matches = np.flatnonzero((np.append(keys, -1)[word] == key) & (networks.word != NULL))
    # Entries that differ only by case both match. The cheapest is written last.
    matches = matches[np.argsort(-cost[matches], kind="stable")]
    entry = np.full(len(words), -1)
    entry[word[matches]] = matches
    return Placed(slot, is_extra, entry)


def neighbours(networks: ConfusionNetworks) -> tuple[Column, Column, Column]:
    """Per slot: the word before it, its own word and the word after it. -1 is none."""
    slots, utterance = np.arange(len(networks.chosen)), owners(networks.slot_offsets)
    first, stop = (networks.word_slots.searchsorted(slots, side) for side in ("left", "right"))
    return (
        np.where(first > networks.word_offsets[utterance], first - 1, -1),
        np.where(stop > first, first, -1),
        np.where(stop < networks.word_offsets[utterance + 1], stop, -1),
    )


def slot_spans(networks: ConfusionNetworks) -> tuple[Floats, Floats]:
    """The times of each slot's word or, if it has none, of the gap that the slot lies in."""
    before, own, after = neighbours(networks)
    start, end = (np.append(t[networks.word_entries], 0.0) for t in (networks.start, networks.end))
    duration = networks.duration[owners(networks.slot_offsets)]
    gap_end = np.where(after < 0, duration, start[after])
    return np.where(own < 0, end[before], start[own]), np.where(own < 0, gap_end, end[own])
