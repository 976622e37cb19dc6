"""Check the arguments of Python calls, before any work is done."""

import math
import reprlib
from collections.abc import Sequence
from numbers import Integral, Real
from pathlib import Path

from kaldi_cnerr.core.errors import InputError


def wrong_argument(name: str, value: object, wanted: str) -> InputError:
    return InputError(f"`{name}`", f"is {reprlib.repr(value)}", f"Give {wanted}")


def check_numbers(low: float, high: float = math.inf, **values: float | None) -> None:
    """None passes, as an argument that was left out."""
    wanted = f"a value from {low:g} to {high:g}" if high < math.inf else f"{low:g} or more"
    for name, value in values.items():
        if value is None:
            continue
        if isinstance(value, bool) or not isinstance(value, Real):
            raise wrong_argument(name, value, wanted)
        if not low <= value <= high:
            raise InputError(f"`{name}`", f"{value:g} is out of range", f"Give {wanted}")


def check_counts(low: int, high: float = math.inf, **values: int | None) -> None:
    for name, value in values.items():
        if value is not None and not isinstance(value, Integral):
            raise wrong_argument(name, value, "a whole number")
    check_numbers(low, high, **values)


def check_threshold(threshold: float) -> None:
    if threshold is None:
        raise wrong_argument("threshold", threshold, "a value from 0 to 1")
    check_numbers(0, 1, threshold=threshold)


def check_choice(name: str, value: object, choices: Sequence[object]) -> None:
    if value not in choices:
        raise wrong_argument(name, value, " or ".join(map(repr, choices)))


def check_paths(**values: object) -> None:
    """None passes, as an argument that was left out."""
    for name, value in values.items():
        if not isinstance(value, str | Path | None):
            raise wrong_argument(name, value, "a path")
