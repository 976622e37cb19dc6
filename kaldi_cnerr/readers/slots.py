"""Make networks of slots as files list them: in any order, perhaps with no null or two."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from kaldi_cnerr.core.columns import (
    Column,
    Floats,
    Ints,
    floats,
    group_argmax,
    ints,
    offsets_of,
    reduce_groups,
)
from kaldi_cnerr.core.errors import FormatError
from kaldi_cnerr.core.networks import NULL, ConfusionNetworks, Vocabulary
from kaldi_cnerr.kaldi.lang_dir import Lang
from kaldi_cnerr.readers.spelling import number_words

Entry: TypeAlias = tuple[str, float, float, float]
"""A word, its posterior, its start and its end."""

MAX_SECONDS = 1e7
_MOST_MASS = 1.05
"""Files round their posteriors, and some tools let a slot's mass drift above 1."""


@dataclass
class Sausage:
    """One utterance, for formats that spell their words out. Unknown times are NaN."""

    key: str
    has_rivals: bool = True
    sizes: list[int] = field(default_factory=list)
    """Per slot: its number of entries."""
    entries: list[Entry] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.entries)

    def add_slot(self, entries: Sequence[Entry]) -> None:
        self.sizes.append(len(entries))
        self.entries += entries


def from_sausages(sausages: Sequence[Sausage], lang: Lang | None) -> ConfusionNetworks:
    entries = [entry for sausage in sausages for entry in sausage.entries]
    word, vocabulary = number_words((entry[0] for entry in entries), lang)
    keys = [sausage.key for sausage in sausages]
    offsets = offsets_of([len(sausage.sizes) for sausage in sausages])
    numbers = floats([entry[1:] for entry in entries]).reshape(-1, 3).T
    if not sausages[0].has_rivals:
        return one_best(keys, vocabulary, offsets, word, *numbers)
    sizes = ints([size for sausage in sausages for size in sausage.sizes])
    return assemble(keys, vocabulary, offsets, sizes, word, *numbers)


def assemble(
    keys: list[str],
    vocabulary: Vocabulary,
    slot_offsets: Ints,
    sizes: Ints,
    word: Ints,
    posterior: Floats,
    start: Floats,
    end: Floats,
) -> ConfusionNetworks:
    """A word that stands twice in a slot gets both masses, and the times of the greater."""
    slots = np.arange(len(sizes))
    slot = np.repeat(slots, sizes)
    total = np.bincount(slot, posterior, len(sizes))
    is_bad_time = (end < start) | (start < 0) | (end > MAX_SECONDS)
    for faulty, cause in (
        (np.r_[slots[~(total <= _MOST_MASS)], slot[posterior < 0]], "are not probabilities"),
        (slot[is_bad_time], "have impossible times"),
    ):
        if len(faulty):
            utterance = int(np.searchsorted(slot_offsets, faulty[0], side="right")) - 1
            cause = f"the entries of slot {faulty[0] - slot_offsets[utterance] + 1} {cause}"
            raise FormatError(cause, f"utterance {keys[utterance]}")

    def with_nulls(column: Column, null: Column | float) -> Column:
        return np.concatenate((column, np.broadcast_to(null, len(sizes))))

    slot = with_nulls(slot, slots)
    word, posterior = with_nulls(word, NULL), with_nulls(posterior, 0)
    order = np.lexsort((-posterior, word, slot))
    is_new = (np.diff(slot[order], prepend=-1) != 0) | (np.diff(word[order], prepend=-1) != 0)
    kept = order[is_new]
    mass = np.bincount(is_new.cumsum() - 1, posterior[order]).astype(float).clip(0, 1)
    entry_offsets = ints(np.searchsorted(slot[kept], np.arange(len(sizes) + 1)))
    # Of two that tie, the one listed first wins, as it did in the tool that wrote them.
    chosen = ints(group_argmax(mass - 1e-15 * kept, entry_offsets))
    start, end = with_nulls(start, np.nan)[kept], with_nulls(end, np.nan)[kept]
    # A word with no times leaves its utterance with none, but a null slot needs none.
    word_ends = np.where(np.isnan(start[chosen]), np.nan, end[chosen])
    ends = np.where(word[kept[chosen]] == NULL, np.fmax(end[chosen], 0), word_ends)
    duration = reduce_groups(np.maximum, ends, slot_offsets)
    is_timed = not np.isnan(duration).any()
    columns = ints(word[kept]), mass, start, end
    return ConfusionNetworks(
        keys,
        vocabulary,
        duration,
        slot_offsets,
        entry_offsets,
        chosen,
        *columns,
        times_are_exact=is_timed,
    )


def one_best(
    keys: list[str],
    vocabulary: Vocabulary,
    offsets: Ints,
    word: Ints,
    confidence: Floats,
    start: Floats,
    end: Floats,
    origin: Column | float = 0,
) -> ConfusionNetworks:
    """A slot for each word, however low its confidence, which may be NaN.

    Times count from `origin`, the start of the word's segment, which the word may precede.
    """
    is_timely = (start + origin >= 0) & (end >= start) & (end < MAX_SECONDS)
    if (is_bad := (confidence < 0) | (confidence > _MOST_MASS) | ~is_timely).any():
        at = is_bad.argmax()
        cause = (
            f"{vocabulary.spellings[word[at]]} runs from {start[at]:g} to {end[at]:g} s with "
            f"confidence {confidence[at]:g}; times rise from 0, and confidences are from 0 to 1"
        )
        raise FormatError(
            cause, f"utterance {keys[np.searchsorted(offsets, at, side='right') - 1]}"
        )
    confidence, entry_offsets = confidence.clip(0, 1), 2 * np.arange(len(word) + 1, dtype=np.int32)
    return ConfusionNetworks(
        keys,
        vocabulary,
        reduce_groups(np.maximum, end, offsets),
        offsets,
        entry_offsets,
        entry_offsets[:-1] + 1,
        np.column_stack((np.full_like(word, NULL), word)).ravel(),
        np.column_stack((1 - confidence, confidence)).ravel(),
        np.repeat(start, 2),
        np.repeat(end, 2),
        has_rivals=False,
    )
