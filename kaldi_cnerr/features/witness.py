"""What another system heard, in the form that any source of words is brought to."""

from kaldi_cnerr.core.columns import Floats, Ints
from kaldi_cnerr.core.records import record


@record
class Alternatives:
    """What a system thought that each of its words might be, the word itself included."""

    offsets: Ints
    """Word to alternatives."""
    words: list[str]
    """The empty string is no word at all."""
    posterior: Floats
    """Flattened, where lattices allow it."""


@record
class Witness:
    """Another system's transcripts of a batch's utterances, in the batch's order."""

    offsets: Ints
    """Utterance to words."""
    words: list[str]
    confidence: Floats | None = None
    """Probabilities."""
    start: Floats | None = None
    """Seconds into the utterance, if the system gives times."""
    end: Floats | None = None
    keeps_case: bool = False
    """Whether case tells words apart, both for it and for the decode."""
    alternatives: Alternatives | None = None
