"""The choices that shape a confusion network, and so every feature."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    lmwt: float = 10.0
    """The LM weight, by which acoustic costs are divided."""
    wip: float = 0.0
    """The word insertion penalty, added after scaling."""
    beam: float = math.inf
    decode_mbr: bool = True
    """If false, the transcript is the best path rather than the consensus."""


def show(value: float | bool) -> str:
    """A setting as it would be typed."""
    return str(value).lower() if isinstance(value, bool) else f"{value:g}"
