"""Agreement with another system's words and confidences."""

from dataclasses import replace
from itertools import chain, pairwise

import numpy as np

from kaldi_cnerr.core.columns import Column, Flags, Floats, Ints, find_sorted, owners
from kaldi_cnerr.core.hashing import folded_symbol, joined, symbol, symbols
from kaldi_cnerr.core.networks import ConfusionNetworks
from kaldi_cnerr.features.opinion.same_speech import SameSpeech
from kaldi_cnerr.features.table import Table, logit, slot_sums, weighed
from kaldi_cnerr.features.witness import Witness
from kaldi_cnerr.scoring.case import comparable, is_prose, unpunctuated
from kaldi_cnerr.scoring.labels import label


def compare(networks: ConfusionNetworks, witness: Witness, check: SameSpeech) -> Table:
    """Features for each of our words. Those of confidences and times need them on both sides."""
    sentences = networks.sentences()
    if not networks.has_rivals and is_prose(chain.from_iterable(sentences)):
        witness = replace(witness, words=list(map(unpunctuated, witness.words)), keeps_case=False)
        ours = networks.vocabulary.hashed(networks.word, _prose_symbol)
        sentences = [list(map(unpunctuated, sentence)) for sentence in sentences]
    else:
        ours = entry_symbols(networks, witness.keeps_case)
    spellings = [comparable(word, witness.keeps_case) for word in witness.words]
    theirs = _padded(symbols(spellings))
    # Aligned as a reference would be, so that ties fall as they will in the labels.
    aligned = label(
        [spellings[start:stop] for start, stop in pairwise(witness.offsets.tolist())],
        [[comparable(text, witness.keeps_case) for text in sentence] for sentence in sentences],
    )
    agrees, partner = ~aligned.is_wrong, aligned.partner
    check.note(networks, np.diff(witness.offsets), agrees)
    wanted = np.zeros(len(networks.chosen), np.uint64)
    wanted[networks.word_slots] = theirs[partner]
    table: Table = {"agrees": 1.0 * agrees, "is_unpaired": 1.0 * (partner < 0)}
    if networks.has_rivals:
        support = slot_sums(
            networks, weighed(networks, "fifth") * (ours == wanted[networks.entry_slots])
        )
        table["our_support"] = ~agrees * np.log1p(1000 * support)
    names = _padded(np.array(list(map(folded_symbol, witness.words)), np.uint64))
    table["their_word"] = np.where(agrees, np.uint64(0), names[partner])
    certainty = None
    if witness.confidence is not None:
        certainty = _padded(logit(witness.confidence.clip(0, 1), 1e-4))
        table["confidence_for"] = agrees * certainty[partner]
        table["confidence_against"] = ~agrees * certainty[partner]
    word = ours[networks.word_entries]
    if witness.alternatives:
        support = np.log1p(1000 * their_support(witness, partner, word))
        table["their_support_for"] = agrees * (support - np.log1p(1000))
        table["their_support"] = ~agrees * support
    if networks.times_are_exact and witness.start is not None:
        table |= _by_time(networks, witness, word, theirs, certainty, agrees, partner)
    return table


def _by_time(
    networks: ConfusionNetworks,
    witness: Witness,
    ours: Column,
    theirs: Column,
    certainty: Floats | None,
    agrees: Flags,
    partner: Ints,
) -> Table:
    assert witness.start is not None and witness.end is not None
    their_start, their_end = _padded(witness.start), _padded(witness.end)
    start, end = networks.start[networks.word_entries], networks.end[networks.word_entries]

    def overlap(index: Column) -> Column:
        shared = np.minimum(end, their_end[index]) - np.maximum(start, their_start[index])
        whole = np.maximum(end, their_end[index]) - np.minimum(start, their_start[index])
        return np.maximum(shared, 0) / np.maximum(whole, 0.01)

    # Their last word to start before the middle of ours, with the utterances laid end to end.
    stride = 1 + max(their_start.max(), networks.duration.max())
    middle = networks.word_utterances * stride + (start + end) / 2
    at_time = np.searchsorted(owners(witness.offsets) * stride + witness.start, middle) - 1
    at_time[at_time < witness.offsets[networks.word_utterances]] = -1
    is_same = theirs[at_time] == ours

    table = {
        "overlap_for": agrees * overlap(partner),
        "overlap_against": ~agrees * overlap(partner),
        "same_at_time": is_same * overlap(at_time),
    }
    if certainty is not None:
        table["confidence_at_time"] = certainty[at_time] * np.where(is_same, 1, -1)
    return table


def their_support(witness: Witness, theirs: Column, wanted: Column) -> Floats:
    """The mass that it gives each `wanted` symbol in place of one of its words, or of -1."""
    others = witness.alternatives
    assert others
    spelled = symbols([comparable(word, witness.keeps_case) for word in others.words])
    keys, index = np.unique(joined(spelled, owners(others.offsets)), return_inverse=True)
    masses = _padded(np.bincount(index, others.posterior, len(keys)))
    return masses[find_sorted(keys, joined(wanted, theirs))]


def entry_symbols(networks: ConfusionNetworks, keeps_case: bool) -> Column:
    """Each entry's word, in the form in which it is compared."""
    function = _exact_symbol if keeps_case else _caseless_symbol
    return networks.vocabulary.hashed(networks.word, function)


def _exact_symbol(word: str) -> int:
    return symbol(comparable(word, True))


def _caseless_symbol(word: str) -> int:
    return symbol(comparable(word, False))


def _prose_symbol(word: str) -> int:
    return _caseless_symbol(unpunctuated(word))


def _padded(column: Column) -> Column:
    """With a last 0 that the index -1, for no partner, will find."""
    return np.append(column, np.zeros(1, column.dtype))
