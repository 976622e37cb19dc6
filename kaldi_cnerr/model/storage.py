"""The model on disk: one file, versioned and checksummed, with no pickle in it."""

import mmap
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any, BinaryIO

from kaldi_cnerr.columns import Column
from kaldi_cnerr.container import read_container, write_container
from kaldi_cnerr.errors import FormatError, InputError, blaming
from kaldi_cnerr.features.table import Aids, WordTable
from kaldi_cnerr.model.crf import Crf
from kaldi_cnerr.model.encoding import CONTEXT, Choice, Curve, Encoder
from kaldi_cnerr.model.model import Model
from kaldi_cnerr.settings import Settings
from kaldi_cnerr.writers.output import open_output

KIND, VERSION = "kaldi-cnerr-model", 1
BUILT_IN = Path(__file__).parents[1] / "data" / "built-in"
_RICHEST_FIRST = ("aligned", "lattice")


def save_model(model: Model, path: str | Path) -> None:
    with open_output(path) as stream:
        write_model(model, stream)


def write_model(model: Model, stream: BinaryIO) -> None:
    meta = {
        "preset": model.preset,
        "settings": model.settings and asdict(model.settings),
        "training": model.training,
        "heads": list(model.heads),
        **asdict(model.encoder),
    }
    arrays = {
        f"{head}.{name}": array
        for head, crf in model.heads.items()
        for name, array in asdict(crf).items()
    }
    if table := model.aids.word_table:
        meta["word_table"], arrays["word_table"] = table.spellings, table.values
    write_container(stream, KIND, VERSION, meta, arrays)


def load_model(path: str | Path) -> Model:
    """Open a model that `train` made."""
    remedy = "Give a model that 'kaldi-cnerr train' wrote with this release or an earlier one"
    try:
        with open(path, "rb") as file, blaming(path, remedy):
            try:
                data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
                return _assemble(*read_container(data, KIND, VERSION))
            except (ValueError, LookupError, TypeError):
                raise FormatError("is empty or damaged") from None
    except OSError as fault:
        raise InputError(path, f"cannot be read: {fault.strerror}", remedy) from None


def load_built_in() -> list[Model]:
    """The built-in model has a variant for each kind of input."""
    return [load_model(BUILT_IN / f"{kind}.model") for kind in _RICHEST_FIRST]


def _assemble(meta: dict[str, Any], arrays: dict[str, Column]) -> Model:
    encoder = Encoder(
        [Curve(**curve) for curve in meta["curves"]],
        [Choice(**choice) for choice in meta["choices"]],
    )
    heads = {
        head: Crf(*(arrays[f"{head}.{field.name}"] for field in fields(Crf)))
        for head in meta["heads"]
    }
    for crf in heads.values():
        labels = len(crf.bias)
        shapes = (len(encoder.owner), len(CONTEXT), labels), (labels, labels)
        if (crf.weights.shape, crf.transitions.shape) != shapes:
            raise ValueError
    settings = meta["settings"] and Settings(**meta["settings"])
    table = WordTable(meta["word_table"], arrays["word_table"]) if "word_table" in meta else None
    return Model(meta["preset"], encoder, heads, settings, meta["training"], Aids(table))
