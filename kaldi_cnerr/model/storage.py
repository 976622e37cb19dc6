"""The model on disk: one file, versioned and checksummed, with no pickle in it.

Every key of the format is spelled out here, so that renaming a class or a field cannot change it.
Changing one needs a new version, and a migration such as `format_1`.
"""

import os
from pathlib import Path
from typing import Any, BinaryIO

from kaldi_cnerr.columns import Column
from kaldi_cnerr.container import container_version, read_container, write_container
from kaldi_cnerr.errors import FormatError, InputError, blaming
from kaldi_cnerr.features.table import Aids, WordTable
from kaldi_cnerr.model import format_1
from kaldi_cnerr.model.crf import Crf
from kaldi_cnerr.model.durations import PhoneDurations
from kaldi_cnerr.model.encoding import CONTEXT, Choice, Curve, Encoder
from kaldi_cnerr.model.model import ERROR, Model
from kaldi_cnerr.model.origin import CostScale, Origin
from kaldi_cnerr.writers.output import open_output

KIND, VERSION = "kaldi-cnerr-model", 2
BUILT_IN = Path(__file__).parents[1] / "data" / "built-in"
_RICHEST_FIRST = ("aligned", "lattice", "network", "one-best")


def save_model(model: Model, path: str | Path) -> None:
    with open_output(path) as stream:
        write_model(model, stream)


def write_model(model: Model, stream: BinaryIO) -> None:
    encoder, durations = model.encoder, model.encoder.durations
    arrays: dict[str, Column] = {}
    for head, crf in model.heads.items():
        arrays[f"heads/{head}/weights"] = crf.weights
        arrays[f"heads/{head}/bias"] = crf.bias
        arrays[f"heads/{head}/transitions"] = crf.transitions
    for index, choice in enumerate(encoder.choices):
        arrays[f"categoricals/{index}/known"] = choice.known
    meta = {
        "preset": model.preset,
        "settings": model.settings,
        "origins": list(map(_origin_record, model.origins)),
        "training": model.training,
        "curves": list(map(_curve_record, encoder.curves)),
        "categoricals": [
            {"feature": each.feature, "context": each.context, "scale": each.scale}
            for each in encoder.choices
        ],
        "phone_durations": durations
        and {"codes": durations.codes, "mean": durations.mean, "spread": durations.spread},
        "heads": list(model.heads),
        "families": _family_records(model.aids, arrays),
    }
    write_container(stream, KIND, VERSION, meta, arrays)


def load_model(path: str | Path) -> Model:
    """Open a model that `train` made, or the one in a step's calibration directory."""
    remedy = "Give a model that 'kaldi-cnerr train' wrote with this release or an earlier one"
    if os.path.isdir(path):
        path = Path(path, "calibration.mdl")
    try:
        # Read and not mapped: a mapped file that is overwritten kills the process.
        data = Path(path).read_bytes()
    except OSError as fault:
        raise InputError(path, f"cannot be read: {fault.strerror}", remedy) from None
    with blaming(path, remedy):
        if not data:
            raise FormatError("is empty")
        try:
            meta, arrays = read_container(data, KIND, VERSION)
            if container_version(data) == 1:
                meta, arrays = format_1.migrate(meta, arrays)
            return _checked(_model(meta, arrays))
        except (ValueError, LookupError, TypeError, AttributeError):
            raise FormatError("is damaged") from None


def load_built_in() -> list[Model]:
    """The built-in model has a variant for each kind of input."""
    return [load_model(BUILT_IN / f"{kind}.model") for kind in _RICHEST_FIRST]


def _model(meta: dict[str, Any], arrays: dict[str, Column]) -> Model:
    choices = [
        Choice(each["feature"], each["context"], each["scale"], arrays[f"categoricals/{at}/known"])
        for at, each in enumerate(meta["categoricals"])
    ]
    durations = None
    if record := meta["phone_durations"]:
        durations = PhoneDurations(record["codes"], record["mean"], record["spread"])
    heads = {
        head: Crf(*(arrays[f"heads/{head}/{part}"] for part in ("weights", "bias", "transitions")))
        for head in meta["heads"]
    }
    return Model(
        meta["preset"],
        Encoder(list(map(_curve, meta["curves"])), choices, durations),
        heads,
        meta["settings"],
        meta["training"],
        _aids(meta["families"], arrays),
        list(map(_origin, meta["origins"])),
    )


def _curve_record(curve: Curve) -> dict[str, Any]:
    return {
        "feature": curve.feature,
        "context": curve.context,
        "low": curve.low,
        "high": curve.high,
        "centre": curve.centre,
        "scale": curve.scale,
        "knots": curve.knots,
    }


def _curve(record: dict[str, Any]) -> Curve:
    keys = "feature", "context", "low", "high", "centre", "scale", "knots"
    return Curve(*(record[key] for key in keys))


def _origin_record(origin: Origin) -> dict[str, Any]:
    scale = origin.cost_scale
    return {
        "kind": origin.kind,
        "transition_model": origin.transition_model,
        "frame_shift": origin.frame_shift,
        "phones": origin.phones,
        "cost_scale": scale and {"size": scale.size, "spread": scale.spread},
    }


def _origin(record: dict[str, Any]) -> Origin:
    scale = record["cost_scale"]
    return Origin(
        record["kind"],
        record["transition_model"],
        record["frame_shift"],
        tuple(record["phones"]),
        scale and CostScale(scale["size"], scale["spread"]),
    )


def _family_records(aids: Aids, arrays: dict[str, Column]) -> dict[str, Any]:
    records: dict[str, Any] = {}
    if aids.listed:
        records["listed"] = {"spellings": aids.listed.spellings}
        arrays["families/listed/values"] = aids.listed.values
    if ngram := aids.ngram:
        records["ngram"] = {
            "order": ngram.order,
            "folds_case": ngram.folds_case,
            "has_unk": ngram.has_unk,
        }
        arrays["families/ngram/keys"] = ngram.keys
        arrays["families/ngram/log_probability"] = ngram.log_probability
        arrays["families/ngram/backoff"] = ngram.backoff
    if aids.neural:
        records["neural"] = {"name": aids.neural.name}
    if aids.syntax:
        records["syntax"] = {"name": aids.syntax.name}
    return records


def _aids(records: dict[str, Any], arrays: dict[str, Column]) -> Aids:
    aids: dict[str, Any] = {}
    if record := records.get("listed"):
        aids["listed"] = WordTable(record["spellings"], arrays["families/listed/values"])
    if record := records.get("ngram"):
        from kaldi_cnerr.language.ngram import NgramModel

        keys, log_probability, backoff = (
            arrays[f"families/ngram/{name}"] for name in ("keys", "log_probability", "backoff")
        )
        aids["ngram"] = NgramModel(
            record["order"], record["folds_case"], keys, log_probability, backoff, record["has_unk"]
        )
    if record := records.get("neural"):
        from kaldi_cnerr.language.neural import NeuralModel

        aids["neural"] = NeuralModel(record["name"])
    if record := records.get("syntax"):
        from kaldi_cnerr.language.parser import Parser

        aids["syntax"] = Parser(record["name"])
    return Aids(**aids)


def _checked(model: Model) -> Model:
    """Kernels trust these shapes."""
    for crf in model.heads[ERROR], *model.heads.values():
        labels = len(crf.bias)
        shapes = (len(model.encoder.owner), len(CONTEXT), labels), (labels, labels)
        if (crf.weights.shape, crf.transitions.shape) != shapes:
            raise ValueError
    return model
