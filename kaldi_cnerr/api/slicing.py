"""Cut some utterances out of a batch."""

from dataclasses import replace
from typing import Any

from kaldi_cnerr.core.columns import Ints, columns_of
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.core.scored import Scored


def cut(scored: Scored, first: int, stop: int) -> Scored:
    """Utterances `first:stop`, which share the batch's memory."""
    words = slice(*scored.networks.word_offsets[[first, stop]])
    chain = scored.posterior
    columns: dict[str, Any] = {name: c[words] for name, c in columns_of(scored).items()}
    if scored.entry_confidence is not None:
        entries = scored.networks.entry_offsets[scored.networks.slot_offsets[[first, stop]]]
        columns["entry_confidence"] = scored.entry_confidence[slice(*entries)]
    return replace(
        scored,
        networks=_cut_networks(scored.networks, slice(first, stop)),
        posterior=replace(chain, marginals=chain.marginals[words], messages=chain.messages[words]),
        **columns,
    )


def _cut_networks(networks: ConfusionNetworks, utterances: slice) -> ConfusionNetworks:
    slot_offsets, slots = _cut_offsets(networks.slot_offsets, utterances)
    entry_offsets, entries = _cut_offsets(networks.entry_offsets, slots)
    if spoken := networks.pronunciations:
        offsets, phones = _cut_offsets(spoken.offsets, entries)
        spoken = replace(
            spoken, offsets=offsets, phone=spoken.phone[phones], duration=spoken.duration[phones]
        )
    return replace(
        networks,
        keys=networks.keys[utterances],
        duration=networks.duration[utterances],
        slot_offsets=slot_offsets,
        entry_offsets=entry_offsets,
        chosen=networks.chosen[slots] - entries.start,
        word=networks.word[entries],
        posterior=networks.posterior[entries],
        start=networks.start[entries],
        end=networks.end[entries],
        evidence={name: column[entries] for name, column in networks.evidence.items()},
        pronunciations=spoken,
    )


def _cut_offsets(offsets: Ints, groups: slice) -> tuple[Ints, slice]:
    """The offsets of these groups alone, and where their elements were."""
    own = offsets[groups.start : groups.stop + 1]
    return own - own[0], slice(int(own[0]), int(own[-1]))
