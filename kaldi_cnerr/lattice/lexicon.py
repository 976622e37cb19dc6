"""What word alignment needs to know of a lang directory."""

from enum import IntEnum

from kaldi_cnerr.core.columns import Flags, Ints
from kaldi_cnerr.core.records import record


class Place(IntEnum):
    """Where in a word a phone stands, as `word_boundary.int` says."""

    UNKNOWN = 0
    NONWORD = 1
    BEGIN = 2
    INTERNAL = 3
    END = 4
    SINGLETON = 5


@record
class Lexicon:
    places: Ints
    """Per phone. Empty if there is no `word_boundary.int`."""
    word_offsets: Ints
    """Word to pronunciations. Those of the null word are the optional silences."""
    first_phone: Ints
    """Per pronunciation: where it begins in `phones`."""
    length: Ints
    phones: Ints
    is_silence: Flags
    """Per phone: whether it may stand between words."""
    begins_word: Flags
    """Per phone: whether some word begins with it."""
    is_filler: Flags
    """Per word: whether it can be pronounced with silence and noise phones alone."""
