"""What a user says about reading, and how that settles into settings."""

import math
from dataclasses import asdict, dataclass
from pathlib import Path

from kaldi_cnerr.errors import InputError, flag_of
from kaldi_cnerr.readers.decode_dir import find_scoring
from kaldi_cnerr.readers.inputs import Input
from kaldi_cnerr.settings import Binding, Settings, show


@dataclass(frozen=True)
class Reading:
    """How to read lattices. What is left out comes from the model or the decode directory."""

    lmwt: float | None = None
    wip: float | None = None
    beam: float | None = None
    decode_mbr: bool | None = None
    frame_shift: float | None = None
    mdl: str | Path | None = None
    times: str | Path | None = None
    jobs: int = 1

    def __post_init__(self) -> None:
        limits = {
            "lmwt": (1e-3, 1e6),
            "wip": (-1e3, 1e3),
            "beam": (0, math.inf),
            "frame_shift": (1e-3, 1),
            "jobs": (1, 1024),
        }
        for name, (low, high) in limits.items():
            if (value := getattr(self, name)) is not None and not low <= value <= high:
                remedy = f"Give a value from {low:g} to {high:g}"
                raise InputError(flag_of(name), f"{value:g} is out of range", remedy)


def settle(
    source: Input, reading: Reading, binding: Binding, scales: tuple[float, float] | None
) -> tuple[Settings, dict[str, str]]:
    """An input's settings, and where each came from."""
    values = asdict(Settings())
    origins = dict.fromkeys(values, "default")
    if scales:
        values["lmwt"], values["wip"] = scales
        origins["lmwt"] = origins["wip"] = "the lattice"
    elif (
        not {"lmwt", "wip"} <= binding.keys()
        and source.directory
        and (scoring := find_scoring(source.directory))
    ):
        values["lmwt"], values["wip"], path = scoring
        if values["lmwt"] <= 0:
            raise InputError(path, f"the LM weight is {values['lmwt']:g}", "Correct it")
        origins["lmwt"] = origins["wip"] = str(path.relative_to(source.directory))
    values |= binding
    origins |= dict.fromkeys(binding, "the model")
    for name, value in values.items():
        if (given := getattr(reading, name)) is None or (name in binding and given == value):
            continue
        if name in binding:
            cause = f"the model was trained with {show(value)}, not {show(given)}"
            raise InputError(flag_of(name), cause, "Leave the flag out, or train with it")
        values[name], origins[name] = type(value)(given), flag_of(name)
    return Settings(**values), origins


def describe(settings: Settings, origins: dict[str, str]) -> str:
    by_origin: dict[str, list[str]] = {}
    for name, value in asdict(settings).items():
        by_origin.setdefault(origins[name], []).append(f"{flag_of(name)[2:]} {show(value)}")
    return "; ".join(f"{', '.join(parts)} ({origin})" for origin, parts in by_origin.items())
