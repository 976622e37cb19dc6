"""The model on disk: one file, versioned and checksummed, with no pickle in it."""

import mmap
from dataclasses import fields
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from kaldi_cnerr.columns import Column
from kaldi_cnerr.container import read_container, write_container
from kaldi_cnerr.errors import FormatError, InputError, blaming
from kaldi_cnerr.model.encoding import CONTEXT
from kaldi_cnerr.model.model import ERROR, Model
from kaldi_cnerr.writers.output import open_output

KIND, VERSION = "kaldi-cnerr-model", 1
BUILT_IN = Path(__file__).parents[1] / "data" / "built-in"
_RICHEST_FIRST = ("aligned", "lattice", "network", "one-best")

# The names and fields of these records are the file's format: changing one needs a new version.
_HOMES = {
    "Model": "model.model",
    "Encoder": "model.encoding",
    "Curve": "model.encoding",
    "Choice": "model.encoding",
    "PhoneDurations": "model.durations",
    "Crf": "model.crf",
    "Aids": "features.table",
    "WordTable": "features.table",
    "NgramModel": "language.ngram",
    "NeuralModel": "language.neural",
    "Parser": "language.parser",
}


def save_model(model: Model, path: str | Path) -> None:
    with open_output(path) as stream:
        write_model(model, stream)


def write_model(model: Model, stream: BinaryIO) -> None:
    arrays: dict[str, Column] = {}

    def flattened(value: Any) -> Any:
        if isinstance(value, np.ndarray):
            arrays[name := str(len(arrays))] = value
            return {"$array": name}
        if (record := type(value).__name__) in _HOMES:
            value = {"$record": record} | {f.name: getattr(value, f.name) for f in fields(value)}
        if isinstance(value, dict):
            return {key: flattened(inner) for key, inner in value.items()}
        return list(map(flattened, value)) if isinstance(value, list) else value

    write_container(stream, KIND, VERSION, flattened(model), arrays)


def load_model(path: str | Path) -> Model:
    """Open a model that `train` made. Its arrays are mapped, not read."""
    remedy = "Give a model that 'kaldi-cnerr train' wrote with this release or an earlier one"
    try:
        with open(path, "rb") as file, blaming(path, remedy):
            try:
                data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                return _checked(_restored(*read_container(data, KIND, VERSION)))
            except (ValueError, LookupError, TypeError, AttributeError):
                raise FormatError("is empty or damaged") from None
    except OSError as fault:
        raise InputError(path, f"cannot be read: {fault.strerror}", remedy) from None


def load_built_in() -> list[Model]:
    """The built-in model has a variant for each kind of input."""
    return [load_model(BUILT_IN / f"{kind}.model") for kind in _RICHEST_FIRST]


def _restored(value: Any, arrays: dict[str, Column]) -> Any:
    if isinstance(value, list) and value and isinstance(value[0], dict):
        return [_restored(inner, arrays) for inner in value]
    if not isinstance(value, dict):
        return value
    if "$array" in value:
        return arrays[value["$array"]]
    parts = {key: _restored(inner, arrays) for key, inner in value.items() if key != "$record"}
    if (record := value.get("$record")) is None:
        return parts
    return getattr(import_module(f"kaldi_cnerr.{_HOMES[record]}"), record)(**parts)


def _checked(model: Model) -> Model:
    """Kernels trust these shapes."""
    for crf in model.heads[ERROR], *model.heads.values():
        labels = len(crf.bias)
        shapes = (len(model.encoder.owner), len(CONTEXT), labels), (labels, labels)
        if (crf.weights.shape, crf.transitions.shape) != shapes:
            raise ValueError
    return model
