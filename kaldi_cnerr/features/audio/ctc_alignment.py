"""One utterance as a CTC model hears it: its own words, and where ours lie among its frames."""

import numpy as np

from kaldi_cnerr.core.columns import Column, Floats, Ints, ints
from kaldi_cnerr.core.records import record
from kaldi_cnerr.features.audio.ctc_alphabet import Alphabet
from kaldi_cnerr.features.audio.ctc_network import Emissions
from kaldi_cnerr.features.audio.ctc_paths import Frames
from kaldi_cnerr.scoring.labels import label

_BAND = 512
"""States that a frame may be in: some 25 words on each side of where it is expected."""


@record
class FreePath:
    """The likeliest token of each frame, and the words that they spell."""

    frames: Frames
    log_prob: Floats
    """Per frame."""
    is_blank: Column
    words: list[str]
    first: Column
    """Per word: the frame of its first token."""
    last: Column

    @staticmethod
    def of(emissions: Emissions, alphabet: Alphabet) -> "FreePath":
        log_probs = emissions.log_probs.astype(np.float32)
        best = log_probs.max(axis=1)
        token = emissions.tokens[np.arange(len(best)), log_probs.argmax(axis=1)].astype(int)
        is_blank = token == alphabet.blank
        emitting = np.flatnonzero(~is_blank & (np.diff(token, prepend=-1) != 0))
        words = alphabet.read(token[emitting].tolist())
        return FreePath(
            Frames(emissions.tokens, best[:, None] - log_probs, alphabet.blank),
            best.astype(float),
            is_blank,
            [word for word, _, _ in words],
            emitting[[first for _, first, _ in words]],
            emitting[[last for _, _, last in words]],
        )


def force(
    free: FreePath, words: list[str], text: Ints, offsets: Ints
) -> tuple[Ints, Floats] | None:
    """Each frame's state and loss on the best path through our words, if they fit in the frames.

    `offsets` divides the tokens of `text` among the words.
    """
    frames, states = len(free.log_prob), 2 * len(text) + 1
    if states <= _BAND:
        return free.frames.align(text, np.zeros(frames, np.int32), states)
    # The search keeps near the words that both systems have, and goes evenly between them.
    aligned = label([[word.lower() for word in free.words]], [[word.lower() for word in words]])
    agreed = np.flatnonzero(~aligned.is_wrong)
    for anchors in agreed, agreed[:0]:
        expected = np.interp(
            np.arange(frames),
            np.r_[-1, free.first[aligned.partner[anchors]], frames],
            np.r_[0, 2 * offsets[anchors], states],
        )
        lowest = ints((expected - _BAND // 2).clip(0, states - _BAND))
        if path := free.frames.align(text, lowest, _BAND):
            return path
    return None
