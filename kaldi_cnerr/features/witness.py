"""What another system heard, in the form that any source of words is brought to."""

from dataclasses import dataclass

from kaldi_cnerr.core.columns import Floats, Ints


@dataclass(frozen=True)
class Witness:
    """Another system's transcripts of a batch's utterances, in the batch's order."""

    offsets: Ints
    """Utterance to words."""
    words: list[str]
    confidence: Floats | None = None
    start: Floats | None = None
    """Seconds into the utterance, if the system gives times."""
    end: Floats | None = None
