"""The choices that shape a confusion network, and so every feature."""

import math
from dataclasses import dataclass
from typing import Any, TypeAlias


@dataclass(frozen=True)
class DecodeOptions:
    lmwt: float = 10.0
    """The LM weight, by which acoustic costs are divided."""
    wip: float = 0.0
    """The word insertion penalty, added after scaling."""
    beam: float = math.inf
    decode_mbr: bool = True
    """If false, the transcript is the best path rather than the consensus."""


BoundOptions: TypeAlias = dict[str, Any]
"""The settings, by name, that a model was trained with and so must be applied with."""


def common(used: set[DecodeOptions | None]) -> BoundOptions:
    """Pooled corpora bind only the settings that they share."""
    known = [vars(settings) for settings in used if settings]
    if len(known) < len(used):
        return {}
    shared = known[0].items()
    return {name: value for name, value in shared if all(each[name] == value for each in known)}


def show(value: float | bool) -> str:
    """A setting as it would be typed."""
    return str(value).lower() if isinstance(value, bool) else f"{value:g}"
