"""The question that features put to any language model."""

from typing import Protocol

from kaldi_cnerr.core.columns import Column, Flags, Floats, Ints
from kaldi_cnerr.core.networks import Vocabulary
from kaldi_cnerr.core.records import record


@record
class Edits:
    """Sentences, and changes to them of one word each."""

    vocabulary: Vocabulary
    words: Ints
    offsets: Ints
    position: Column
    """Per edit, rising: an index into `words`."""
    replacement: Ints
    """The word to put there. The null word deletes."""
    inserts: Flags | None = None
    """Per edit: whether its word goes before that one, rather than in its place."""
    look_ahead: Column | None = None
    """Per edit: how many of the tokens after it are worth scoring, where that is costly."""


@record
class Likelihoods:
    """Natural logarithms."""

    word: Floats
    """Of each word, given those before it."""
    gain: Floats
    """Per edit: how much likelier it makes the word's place and the few words after it."""


class LanguageModel(Protocol):
    def rate(self, edits: Edits) -> Likelihoods: ...
