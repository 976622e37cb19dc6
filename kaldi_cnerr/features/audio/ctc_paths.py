# cython: boundscheck=False
"""The best CTC paths (Graves et al., 2006) that spell given tokens.

A path's loss is how far its log-probability falls below that of the best free path. The states of
a text alternate: even ones are blanks, and state `2i + 1` is token `i`.
"""

from typing import Any

import cython
import numpy as np
from cython.cimports.libcpp.vector import vector

from kaldi_cnerr.core.columns import Column, Floats, Ints, ints

IntView: Any = cython.typedef(cython.int[::1])
IntRows: Any = cython.typedef(cython.int[:, ::1])
FloatView: Any = cython.typedef(cython.double[::1])
LossRows: Any = cython.typedef(cython.float[:, ::1])
ByteRows: Any = cython.typedef(cython.uchar[:, ::1])

ANY = -1
"""A token that stands for a word that cannot be spelled. Every frame fits it about as well."""
NO_PATH = 1e9
"""The loss of a text that has too few frames."""
_ANY_LOSS = cython.declare(cython.double, 1.0)
"""For each frame: enough that it does not take the frames of its neighbours."""
_NO_PATH = cython.declare(cython.double, NO_PATH)
_REACH = cython.declare(cython.int, 400)
"""Of a longer stretch, only so many frames at each end are weighed."""


@cython.cclass
class Frames:
    """An utterance's frames: for each, some tokens in rising order, and their losses.

    A token that a frame lacks has the greatest loss of those that it has.
    """

    _tokens: IntRows
    _losses: LossRows
    _worst: FloatView
    _blank: cython.int

    def __init__(self, tokens: Column, losses: Column, blank: int) -> None:
        self._tokens, self._losses = ints(tokens), np.ascontiguousarray(losses, np.float32)
        self._worst, self._blank = losses.max(axis=1).astype(np.float64), blank

    def align(self, text: Ints, lowest: Ints, width: int) -> tuple[Ints, Floats] | None:
        """Each frame's state and loss, or None if there is no path.

        Frame `t` is held to `width` states from `lowest[t]`, which never falls, so that time and
        memory are linear in the frames.
        """
        frames: cython.int = self._losses.shape[0]
        states: cython.int = 2 * len(text) + 1
        band: cython.int = width
        low: IntView = lowest
        labels = cython.declare(vector[cython.int], [self._blank] * states)
        for i in range(len(text)):
            labels[2 * i + 1] = text[i]
        steps: ByteRows = np.zeros((frames, band), np.uint8)
        total: FloatView = np.full(states, NO_PATH)
        total[0] = 0
        path: IntView = np.zeros(frames, np.int32)
        loss: FloatView = np.zeros(frames)
        t: cython.int
        state: cython.int
        with cython.nogil:
            for t in range(frames):
                # Downwards, so that each state reads the totals of the frame before.
                for state in range(min(low[t] + band, states) - 1, low[t] - 1, -1):
                    step = _best_step(cython.address(total[0]), labels.data(), state)
                    steps[t, state - low[t]] = step
                    total[state] = total[state - step] + self._loss(t, labels[state])
                for state in range(low[t - 1] if t else 0, low[t]):
                    total[state] = _NO_PATH
        state = states - 1
        if states > 1 and total[state - 1] < total[state]:
            state -= 1
        if total[state] >= _NO_PATH:
            return None
        for t in range(frames - 1, -1, -1):
            path[t], loss[t] = state, self._loss(t, labels[state])
            state -= steps[t, state - low[t]]
        return np.asarray(path), np.asarray(loss)

    def losses(self, spellings: Ints, offsets: Ints, phrases: Column, spans: Column) -> Floats:
        """For each row of `phrases`, the least loss of its words over its row of `spans`.

        A word is an index into `offsets`, and a span a first frame and the one after its last.
        """
        token: IntView = spellings
        offset: IntView = offsets
        phrase: IntRows = ints(phrases)
        span: IntRows = ints(spans)
        result: FloatView = np.zeros(len(phrases))
        labels = cython.declare(vector[cython.int])
        total = cython.declare(vector[cython.double])
        t: cython.int
        state: cython.int
        with cython.nogil:
            for row in range(phrase.shape[0]):
                labels.assign(1, self._blank)
                for place in range(phrase.shape[1]):
                    word = phrase[row, place]
                    for i in range(offset[word], offset[word + 1]):
                        labels.push_back(token[i])
                        labels.push_back(self._blank)
                last: cython.int = labels.size() - 1
                total.assign(last + 1, _NO_PATH)
                total[0] = 0
                t = span[row, 0]
                while t < span[row, 1]:
                    for state in range(last, -1, -1):
                        step = _best_step(total.data(), labels.data(), state)
                        total[state] = total[state - step] + self._loss(t, labels[state])
                    t += 1
                    if t == span[row, 0] + _REACH:
                        t = max(t, span[row, 1] - _REACH)
                result[row] = min(total[last], total[max(last - 1, 0)], _NO_PATH)
        return np.asarray(result)

    @cython.cfunc
    @cython.final
    @cython.inline
    @cython.nogil
    @cython.exceptval(check=False)
    def _loss(self, t: cython.int, token: cython.int) -> cython.double:
        if token < 0:
            return _ANY_LOSS
        low: cython.int = 0
        high: cython.int = self._tokens.shape[1]
        if token < high and self._tokens[t, token] == token:  # As when every token is kept.
            return self._losses[t, token]
        while low < high:
            middle: cython.int = (low + high) // 2
            if self._tokens[t, middle] == token:
                return self._losses[t, middle]
            if self._tokens[t, middle] < token:
                low = middle + 1
            else:
                high = middle
        return self._worst[t]


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _best_step(total: cython.p_double, labels: cython.p_int, state: cython.int) -> cython.int:
    """How many states back the best path comes from. It may skip a blank between unlike tokens."""
    step: cython.int = 0
    if state >= 1 and total[state - 1] < total[state]:
        step = 1
    if state >= 2 and labels[state] != labels[state - 2] and total[state - 2] < total[state - step]:
        step = 2
    return step
