"""What a user says about reading, and how that resolves into decode options."""

import math
from dataclasses import dataclass
from numbers import Real
from pathlib import Path

from kaldi_cnerr.core.decode_options import BoundOptions, DecodeOptions, show
from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.corpus.inputs import Input
from kaldi_cnerr.kaldi.best_scoring import find_best_scoring

_LIMITS = {
    "lmwt": (1e-3, 1e6),
    "wip": (-1e3, 1e3),
    "beam": (0, math.inf),
    "frame_shift": (1e-3, 1),
    "jobs": (1, 1024),
}


@dataclass(frozen=True)
class Reading:
    """How to read lattices. What is left out comes from the model or the decode directory.

    Args:
        lmwt: The LM weight.
        wip: The word insertion penalty.
        beam: The beam to which lattices are pruned.
        decode_mbr: False for the best path's words, in place of the consensus.
        frame_shift: Seconds per lattice frame.
        mdl: The acoustic model, if it is not beside the decode directory.
        times: The times that go with Kaldi sausages.
        jobs: How many cores to use.

    Raises:
        InputError: If a value is out of range.

    Example:
        >>> Reading(lmwt=12, jobs=4).lmwt
        12
    """

    lmwt: float | None = None
    wip: float | None = None
    beam: float | None = None
    decode_mbr: bool | None = None
    frame_shift: float | None = None
    mdl: str | Path | None = None
    times: str | Path | None = None
    jobs: int = 1

    def __post_init__(self) -> None:
        if self.decode_mbr not in (None, True, False):
            raise InputError("decode_mbr", f"is {self.decode_mbr!r}", "Give True or False")
        for name, (low, high) in _LIMITS.items():
            if (value := getattr(self, name)) is None and name != "jobs":
                continue
            remedy = f"Give a number from {low:g} to {high:g}"
            if not isinstance(value, Real) or (name == "jobs" and not isinstance(value, int)):
                raise InputError(name, f"is {value!r}", remedy)
            if not low <= float(value) <= high:
                raise InputError(f"`{name}`", f"{float(value):g} is out of range", remedy)


def resolve(
    source: Input, reading: Reading, bound: BoundOptions, scales: tuple[float, float] | None
) -> tuple[DecodeOptions, dict[str, str]]:
    """An input's options, and where each came from."""
    values = dict(vars(DecodeOptions()))
    origins = dict.fromkeys(values, "default")
    if scales:
        values["lmwt"], values["wip"] = scales
        origins["lmwt"] = origins["wip"] = "the lattice"
    elif (
        not {"lmwt", "wip"} <= bound.keys()
        and source.directory
        and (scoring := find_best_scoring(source.directory))
    ):
        values["lmwt"], values["wip"], path = scoring
        if values["lmwt"] <= 0:
            raise InputError(path, f"the LM weight is {values['lmwt']:g}", "Correct it")
        origins["lmwt"] = origins["wip"] = str(path.relative_to(source.directory))
    values |= bound
    origins |= dict.fromkeys(bound, "the model")
    for name, value in values.items():
        if (given := getattr(reading, name)) is None or (name in bound and given == value):
            continue
        if name in bound:
            cause = f"the model was trained with {show(value)}, not {show(given)}"
            raise InputError(f"`{name}`", cause, "Leave it out, or train with it")
        values[name], origins[name] = type(value)(given), f"`{name}`"
    return DecodeOptions(**values), origins


def describe(options: DecodeOptions, origins: dict[str, str]) -> str:
    by_origin: dict[str, list[str]] = {}
    for name, origin in origins.items():
        shown = f"{name.replace('_', '-')} {show(getattr(options, name))}"
        by_origin.setdefault(origin, []).append(shown)
    return "; ".join(f"{', '.join(parts)} ({origin})" for origin, parts in by_origin.items())
