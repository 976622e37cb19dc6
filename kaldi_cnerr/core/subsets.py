"""Copy some utterances out of a batch of networks."""

from dataclasses import replace

import numpy as np

from kaldi_cnerr.core.columns import Column, Ints, ints, offsets_of, spans
from kaldi_cnerr.core.networks import ConfusionNetworks, Pronunciations


def take_networks(networks: ConfusionNetworks, utterances: Column) -> ConfusionNetworks:
    """`utterances` are indices, in rising order."""
    slot_offsets, slots = _take_groups(networks.slot_offsets, utterances)
    entry_offsets, entries = _take_groups(networks.entry_offsets, slots)
    return replace(
        networks,
        keys=[networks.keys[at] for at in utterances],
        duration=networks.duration[utterances],
        slot_offsets=slot_offsets,
        entry_offsets=entry_offsets,
        chosen=ints(np.searchsorted(entries, networks.chosen[slots])),
        word=networks.word[entries],
        posterior=networks.posterior[entries],
        start=networks.start[entries],
        end=networks.end[entries],
        evidence={name: column[entries] for name, column in networks.evidence.items()},
        pronunciations=take_pronunciations(networks.pronunciations, entries),
    )


def take_pronunciations(spoken: Pronunciations | None, entries: Column) -> Pronunciations | None:
    if spoken is None:
        return None
    offsets, phones = _take_groups(spoken.offsets, entries)
    return replace(
        spoken, offsets=offsets, phone=spoken.phone[phones], duration=spoken.duration[phones]
    )


def _take_groups(offsets: Ints, groups: Column) -> tuple[Ints, Column]:
    """The offsets of these groups alone, and where their elements were."""
    sizes = offsets[groups + 1] - offsets[groups]
    return offsets_of(sizes), spans(offsets[groups], sizes)
