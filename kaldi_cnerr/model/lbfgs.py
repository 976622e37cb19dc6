"""Minimise a smooth convex function by limited-memory BFGS. CRFsuite keeps its own to itself."""

from collections import deque
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from kaldi_cnerr.core.columns import Floats

_MEMORIES, _MOST_HALVINGS = 20, 30
_PERIOD, _LEAST_PROGRESS = 5, 3e-4
"""It stops when so many steps lower the loss by less than this share."""
_LEAST_PROMISE = 2e-5
"""With a preconditioner a step's slope foretells its gain, so it also stops at this share."""

Preconditioner: TypeAlias = Callable[[Floats], Floats]
"""Divides a vector by an estimate of the curvature."""


def minimise(
    function: Callable[[Floats], tuple[float, Floats]],
    point: Floats,
    preconditioner: Preconditioner | None = None,
    most_steps: int = 300,
) -> Floats:
    """`function` gives the loss and its gradient."""
    loss, gradient = function(point)
    losses = [loss]
    history: deque[tuple[Floats, Floats]] = deque(maxlen=_MEMORIES)
    for _ in range(most_steps):
        step = -_newton_step(gradient, history, preconditioner)
        if preconditioner and -(gradient @ step) < _LEAST_PROMISE * loss:
            break
        for _ in range(_MOST_HALVINGS):
            loss, new_gradient = function(point + step)
            if loss < losses[-1] + 1e-4 * (gradient @ step):
                break
            step /= 2
        else:
            break
        if step @ (new_gradient - gradient) > 0:
            history.append((step, new_gradient - gradient))
        point, gradient = point + step, new_gradient
        losses.append(loss)
        if len(losses) > _PERIOD and losses[-1 - _PERIOD] - loss < _LEAST_PROGRESS * loss:
            break
    return point


def _newton_step(
    gradient: Floats, history: deque[tuple[Floats, Floats]], preconditioner: Preconditioner | None
) -> Floats:
    """The gradient over the curvature that the latest steps, and their changes to it, show."""
    result, shares = gradient.copy(), []
    for step, change in reversed(history):
        shares.append(step @ result / (step @ change))
        result -= shares[-1] * change
    if preconditioner:
        result = preconditioner(result)
    elif history:
        step, change = history[-1]
        result *= step @ change / (change @ change)
    else:
        result /= max(float(np.linalg.norm(gradient)), 1)
    for (step, change), share in zip(history, reversed(shares), strict=True):
        result += (share - change @ result / (step @ change)) * step
    return result
