"""A CTC model as a listener: how well our words, and each rival in its place, fit what it heard."""

from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from kaldi_cnerr.core.columns import (
    Column,
    Floats,
    ints,
    offsets_of,
    reduce_groups,
    sizes_of,
    spans,
)
from kaldi_cnerr.core.networks import NULL, ConfusionNetworks
from kaldi_cnerr.core.progress import Advance
from kaldi_cnerr.features.audio.cache import Cache
from kaldi_cnerr.features.audio.ctc_alignment import FreePath, force
from kaldi_cnerr.features.audio.ctc_alphabet import Alphabet
from kaldi_cnerr.features.audio.ctc_network import CtcNetwork
from kaldi_cnerr.features.audio.ctc_paths import ANY, NO_PATH
from kaldi_cnerr.features.audio.listener import Pretrained
from kaldi_cnerr.features.table import Table, slot_sums, weighed
from kaldi_cnerr.features.witness import Witness
from kaldi_cnerr.kaldi.waveforms import Excerpt

_MOST_GAIN = 60.0
_FLOOR = 1e-4


class CtcListener:
    def __init__(self, model: Pretrained, cache: Cache) -> None:
        self._alphabet, self._network = Alphabet(model), CtcNetwork(model, cache)

    def listen(
        self, networks: ConfusionNetworks, excerpts: Sequence[Excerpt], advance: Advance
    ) -> "CtcHearing":
        emissions = self._network.emissions(excerpts, advance)
        paths = [FreePath.of(each, self._alphabet) for each in emissions]
        return CtcHearing(networks, paths, [each.seconds for each in excerpts], self._alphabet)


class _Spellings:
    """The tokens of each distinct word of some networks. The first is the null word, with none."""

    def __init__(self, networks: ConfusionNetworks, alphabet: Alphabet) -> None:
        distinct, index = np.unique(np.append(networks.word, NULL), return_inverse=True)
        vocabulary = networks.vocabulary
        spelled: list[list[int] | None] = [[]]
        for word in vocabulary.spell(distinct[1:]):
            spelled.append(None if word in vocabulary.fillers else alphabet.spell(word))
        unknown = [ANY] if alphabet.space is None else [ANY, alphabet.space]
        texts = [unknown if tokens is None else tokens for tokens in spelled]
        self.of_entry = index[:-1]
        self.is_unspellable = np.array([tokens is None for tokens in spelled])[self.of_entry]
        """Per entry."""
        self.tokens = ints([token for text in texts for token in text])
        self.offsets = offsets_of([len(text) for text in texts])


class CtcHearing:
    """Frames are counted through the whole batch."""

    def __init__(
        self,
        networks: ConfusionNetworks,
        paths: list[FreePath],
        seconds: list[float],
        alphabet: Alphabet,
    ) -> None:
        self._networks, self._paths, self._alphabet = networks, paths, alphabet
        self._frame_offsets = offsets_of([len(path.log_prob) for path in paths])
        self._frame_shifts = np.array(seconds) / sizes_of(self._frame_offsets)
        self._spellings = _Spellings(networks, alphabet)
        self._align()

    def _align(self) -> None:
        networks, spellings = self._networks, self._spellings
        words = spellings.of_entry[networks.word_entries]
        sizes = sizes_of(spellings.offsets)[words]
        tokens, offsets = (
            spellings.tokens[spans(spellings.offsets[words], sizes)],
            offsets_of(sizes),
        )
        self._letters = sizes - (self._alphabet.space is not None)
        self._first, self._stop = np.zeros((2, len(words)), int)
        """Per word: the frames from its first letter to its last."""
        self._loss = np.zeros(self._frame_offsets[-1])
        self._is_aligned = np.ones(len(self._paths), bool)
        sentences = networks.sentences()
        for u, (begin, end) in enumerate(pairwise(networks.word_offsets.tolist())):
            origin, limit = self._frame_offsets[u : u + 2]
            own = offsets[begin : end + 1] - offsets[begin]
            path = force(self._paths[u], sentences[u], tokens[offsets[begin] : offsets[end]], own)
            if path is None:
                self._is_aligned[u] = False
                self._first[begin:end] = self._stop[begin:end] = origin
                continue
            states, self._loss[origin:limit] = path
            self._first[begin:end] = origin + states.searchsorted(2 * own[:-1] + 1)
            after_letters = 2 * (own[:-1] + self._letters[begin:end])
            self._stop[begin:end] = origin + states.searchsorted(after_letters)

    @cached_property
    def witness(self) -> Witness:
        offsets = offsets_of([len(path.words) for path in self._paths])
        first = np.concatenate([path.first for path in self._paths])
        stop = np.concatenate([path.last for path in self._paths]) + 1
        origin = self._frame_offsets[:-1].repeat(sizes_of(offsets))
        shift = self._frame_shifts.repeat(sizes_of(offsets))
        confidence = np.exp(-_over(np.add, self._doubt, origin + first, origin + stop))
        words = [word for path in self._paths for word in path.words]
        return Witness(offsets, words, confidence, first * shift, stop * shift)

    @cached_property
    def _doubt(self) -> Floats:
        """Per frame: the model's own cost for its likeliest token."""
        return -np.concatenate([path.log_prob for path in self._paths])

    def word_features(self) -> Table:
        networks, first, stop = self._networks, self._first, self._stop
        utterance, offsets = networks.word_utterances, networks.word_offsets
        place = np.arange(len(first))
        is_first, is_last = place == offsets[utterance], place == offsets[utterance + 1] - 1
        before = np.where(is_first, self._frame_offsets[utterance], np.roll(stop, 1))
        after = np.where(is_last, self._frame_offsets[utterance + 1], np.roll(first, -1))
        is_unspellable = self._spellings.is_unspellable[networks.word_entries]
        is_unspellable |= ~self._is_aligned[utterance]

        loss = _over(np.add, self._loss, first, stop) * ~is_unspellable
        letters = np.maximum(self._letters, 1)
        rate = reduce_groups(np.add, loss, offsets) / reduce_groups(np.add, letters, offsets, 1)
        table: Table = {
            "is_unspellable": 1.0 * is_unspellable,
            "loss": np.log1p(loss),
            "letter_loss": np.log1p(loss / letters),
            "worst_loss": np.log1p(_over(np.maximum, self._loss, first, stop)) * ~is_unspellable,
            "loss_before": np.log1p(_over(np.add, self._loss, before, first)),
            "loss_after": np.log1p(_over(np.add, self._loss, stop, after)),
            "utterance_loss": np.log1p(rate)[utterance],
            "doubt": np.log(_over(np.add, self._doubt, first, stop) / letters + 0.01),
            "letters": np.log(letters),
        }
        if networks.times_are_exact:
            origin, shift = self._frame_offsets[utterance], self._frame_shifts[utterance]
            entries = networks.word_entries
            early = networks.start[entries] - (first - origin) * shift
            late = (stop - origin) * shift - networks.end[entries]
            table["overhang"] = np.maximum(early, late).clip(-0.3, 0.5) * ~is_unspellable
        return table | self._rivalry()

    def _rivalry(self) -> Table:
        networks = self._networks
        gain = self._gains(networks, self._spellings)
        nulls = networks.entry_offsets[networks.word_slots]
        table: Table = {"deletion_gain": _squashed(gain[nulls])}
        if not networks.has_rivals:
            return table
        is_other = np.ones(len(gain), bool)
        is_other[networks.chosen] = False
        is_rival = is_other & (networks.word != NULL) & ~self._spellings.is_unspellable
        best = reduce_groups(
            np.maximum, np.where(is_rival, gain, -_MOST_GAIN), networks.entry_offsets
        )
        table["best_gain"] = _squashed(best[networks.word_slots])
        for name, rescaling, weight in (
            ("posterior", "", 0.5),
            ("posterior_half", "half", 0.25),
            ("posterior_fifth", "fifth", 0.25),
        ):
            mass = (weighed(networks, rescaling) + _FLOOR**2) * np.exp(weight * gain)
            others = slot_sums(networks, mass * is_other)
            table[name] = np.log((mass[networks.word_entries] + _FLOOR) / (others + _FLOOR))
        return table

    def entry_features(self, networks: ConfusionNetworks) -> Table:
        spellings = _Spellings(networks, self._alphabet)
        gain = self._gains(networks, spellings)
        return {
            "gain": gain,
            "log_gain": _squashed(gain),
            "is_unspellable": 1.0 * spellings.is_unspellable,
        }

    def _gains(self, networks: ConfusionNetworks, spellings: _Spellings) -> Floats:
        """Per entry: how much better it fits than its slot's chosen one, between the same words.

        Those two words are aligned afresh with it. The gain is 0 where either cannot be spelled.
        """
        slots, word_slots = np.arange(len(networks.chosen)), networks.word_slots
        words = spellings.of_entry[networks.word_entries]
        previous, following = word_slots.searchsorted(slots) - 1, word_slots.searchsorted(slots + 1)
        loss = np.zeros(len(networks.word))
        for u in np.flatnonzero(self._is_aligned):
            begin, end = networks.word_offsets[u : u + 2]
            entries = slice(*networks.entry_offsets[networks.slot_offsets[u : u + 2]])
            slot = networks.entry_slots[entries]
            # Counted from a null word that stands before the first. Another follows the last.
            left, right = previous[slot] - begin + 1, following[slot] - begin + 1
            padded = np.r_[0, words[begin:end], 0]
            origin, limit = self._frame_offsets[u : u + 2]
            starts = np.r_[origin, self._first[begin:end], limit, limit] - origin
            loss[entries] = self._paths[u].frames.losses(
                spellings.tokens,
                spellings.offsets,
                np.c_[padded[left], spellings.of_entry[entries], padded[right]],
                np.c_[starts[left], starts[right + 1]],
            )
        chosen = networks.chosen[networks.entry_slots]
        is_moot = (
            spellings.is_unspellable | spellings.is_unspellable[chosen] | (loss[chosen] >= NO_PATH)
        )
        return np.where(is_moot, 0, loss[chosen] - loss).clip(-_MOST_GAIN, _MOST_GAIN)


def _over(operation: np.ufunc, values: Column, first: Column, stop: Column) -> Floats:
    """The sum or the maximum over each span of frames, or 0 if it is empty."""
    return reduce_groups(operation, values[spans(first, stop - first)], offsets_of(stop - first))


def _squashed(gain: Floats) -> Floats:
    return np.sign(gain) * np.log1p(abs(gain))
