"""The one data model: confusion networks, many utterances at a time, as flat columns."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import field, replace

import numpy as np

from kaldi_cnerr.core.columns import (
    Column,
    Flags,
    Floats,
    Ints,
    distinct,
    find_sorted,
    group_argmax,
    kept_offsets,
    owners,
    shifted,
)
from kaldi_cnerr.core.decode_options import DecodeOptions
from kaldi_cnerr.core.hashing import symbol, symbols
from kaldi_cnerr.core.records import cached_property, record

NULL = 0
"""The word id of the null arc."""


class Vocabulary:
    """Spellings by word id. It grows as formats that spell their words out are read."""

    def __init__(self, spellings: Iterable[str] = ("<eps>",), fillers: Iterable[str] = ()) -> None:
        self.spellings = list(spellings)
        self.fillers = frozenset(fillers)
        """Words that stand for silence or noise."""
        self._remembered: dict[Callable[[str], int], Column] = {}

    def __len__(self) -> int:
        return len(self.spellings)

    @cached_property
    def ids(self) -> dict[str, int]:
        return {spelling: word for word, spelling in enumerate(self.spellings)}

    def add(self, spelling: str) -> int:
        word = self.ids.setdefault(spelling, len(self.spellings))
        if word == len(self.spellings):
            self.spellings.append(spelling)
        return word

    def spell(self, words: Column) -> list[str]:
        return [self.spellings[word] for word in words.tolist()]

    def spelling(self, word: int) -> str:
        return self.spell(np.array([word]))[0]

    def hashed(self, words: Column, function: Callable[[str], int]) -> Column:
        """Like `map`, for a function to uint64 that is never 0. Its results are remembered."""
        known = self._remembered.get(function, np.zeros(0, np.uint64))
        if len(known) < len(self):
            earlier, known = known, np.zeros(max(len(self), 2 * len(known)), np.uint64)
            known[: len(earlier)] = earlier
            self._remembered[function] = known
        values = known.take(words)
        if np.count_nonzero(values) == len(values):
            return values
        new = distinct(words[values == 0])
        known[new] = np.fromiter(map(function, self.spell(new)), np.uint64, len(new))
        return known.take(words)

    def map(self, words: Column, function: Callable[[str], float]) -> Column:
        """`function` of each word's spelling, called once per distinct word."""
        used, inverse = np.unique(words, return_inverse=True)
        return np.array([function(spelling) for spelling in self.spell(used)])[inverse]


@record
class Pronunciations:
    """The phones that each entry was most likely spoken with."""

    names: list[str]
    offsets: Ints
    """Entry to phones."""
    phone: Ints
    """An index into `names`, which carry no word-position suffix and so may repeat."""
    duration: Floats


@record
class Supplied:
    """Marks networks whose transcripts are someone else's words, with the decode's as rivals."""

    decode_has_rivals: bool
    plain: Vocabulary
    """The same ids, in the recogniser's case and with no punctuation."""
    is_planted: bool
    """Whether they are references, into which errors were put to learn from."""


@record
class ConfusionNetworks:
    """An utterance is a run of slots, and a slot a set of competing entries.

    A slot's first entry is its null arc, even where that has no mass. "Words" are the slots
    whose chosen entry is not null: the transcript. Times are seconds, or NaN where unknown.
    """

    keys: list[str]
    vocabulary: Vocabulary
    duration: Floats
    """Per utterance."""
    slot_offsets: Ints
    """Utterance to slots."""
    entry_offsets: Ints
    """Slot to entries."""
    chosen: Ints
    """Per slot: the entry in the transcript."""
    word: Ints
    posterior: Floats
    start: Floats
    end: Floats
    frame_shift: float | None = None
    """Of the Kaldi lattices that the networks came from."""
    options: DecodeOptions | None = None
    """Those that built them from lattices, if that is known."""
    transition_model: str | None = None
    """The fingerprint of the one that aligned them."""
    tracks: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    """The file and channel of utterances, by key, where the input was a CTM that gave them."""
    has_rivals: bool = True
    """False for one-best input, whose slots hold the word and the rest of its mass as null."""
    times_are_exact: bool = True
    """False if the times are unknown, or those of lattices that were not word-aligned."""
    evidence: Mapping[str, Floats] = field(default_factory=dict)
    """Per entry: what else the input knew, such as acoustic costs."""
    pronunciations: Pronunciations | None = None
    supplied: Supplied | None = None

    @cached_property
    def word_slots(self) -> Column:
        return np.flatnonzero(self.word[self.chosen] != NULL)

    @cached_property
    def word_entries(self) -> Column:
        """In NumPy's own type of index, with which the many look-ups are quickest."""
        return self.chosen[self.word_slots].astype(np.intp)

    @cached_property
    def word_offsets(self) -> Ints:
        """Utterance to words."""
        return kept_offsets(self.slot_offsets, self.word_slots)

    @cached_property
    def word_utterances(self) -> Ints:
        return owners(self.word_offsets)

    @cached_property
    def words(self) -> Ints:
        return self.word[self.word_entries]

    @cached_property
    def entry_slots(self) -> Ints:
        return owners(self.entry_offsets)

    @cached_property
    def rival_posterior(self) -> Floats:
        """Per entry: its posterior, or 0 if it is chosen or null."""
        posterior = self.posterior.copy()
        posterior[self.chosen] = posterior[self.entry_offsets[:-1]] = 0
        return posterior

    @cached_property
    def best_rivals(self) -> Column:
        """Per word: the likeliest other word's entry, or the null arc if there is none."""
        return group_argmax(self.rival_posterior, self.entry_offsets)[self.word_slots]

    @cached_property
    def stray_mass(self) -> tuple[Floats, Floats]:
        """Per word: the mass of words in the null slots just before it, and just after it."""
        nulls = self.entry_offsets[:-1]
        mass = np.where(self.chosen == nulls, 1 - self.posterior[nulls], 0)
        before, after = (shifted(mass, self.slot_offsets, step) for step in (-1, 1))
        return before[self.word_slots], after[self.word_slots]

    @cached_property
    def is_filler(self) -> Flags:
        """Per word."""
        fillers = np.sort(symbols(list(self.vocabulary.fillers)))
        return find_sorted(fillers, self.vocabulary.hashed(self.words, symbol)) >= 0

    @property
    def is_timed(self) -> bool:
        return not np.isnan(self.duration).any()

    def plainly(self) -> "ConfusionNetworks":
        """With supplied words spelled as the recogniser would, for features and labels."""
        return replace(self, vocabulary=self.supplied.plain) if self.supplied else self

    def sentences(self) -> list[list[str]]:
        """Each utterance's words."""
        spellings, offsets = self.vocabulary.spell(self.words), self.word_offsets.tolist()
        return [spellings[offsets[i] : offsets[i + 1]] for i in range(len(self.keys))]
