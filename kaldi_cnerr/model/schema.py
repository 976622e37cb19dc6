"""The model on disk: one file, versioned and checksummed, with no pickle in it.

Every key of the format is spelled out here, so that renaming a class or a field cannot change it.
Changing one needs a new version, and a migration such as `format_1`.
"""

from typing import TYPE_CHECKING, Any, BinaryIO, TypeAlias

import numpy as np

from kaldi_cnerr.core.columns import Column
from kaldi_cnerr.core.container import (
    arrays_under,
    container_version,
    read_container,
    write_container,
)
from kaldi_cnerr.core.errors import FormatError
from kaldi_cnerr.features.family import Saved
from kaldi_cnerr.model import format_1
from kaldi_cnerr.model.crf import Crf
from kaldi_cnerr.model.durations import PhoneDurations
from kaldi_cnerr.model.encoding import CONTEXT, Categorical, Encoder, PiecewiseLinear
from kaldi_cnerr.model.origin import CostScale, Origin

if TYPE_CHECKING:
    from kaldi_cnerr.model.model import Model

KIND, VERSION = "kaldi-cnerr-model", 2
_Record: TypeAlias = tuple[dict[str, Any], dict[str, Column]]
"""What JSON holds of something, and its arrays."""


def write(model: "Model", stream: BinaryIO) -> None:
    write_container(stream, KIND, VERSION, *_record(model))


def _record(model: "Model") -> _Record:
    meta, arrays = _encoder_record(model.encoder)
    for head, crf in model.heads.items():
        arrays[f"heads/{head}/weights"] = crf.weights
        arrays[f"heads/{head}/bias"] = crf.bias
        arrays[f"heads/{head}/transitions"] = crf.transitions
    meta |= {
        "preset": model.preset,
        "settings": model.settings,
        "origins": list(map(_origin_record, model.origins)),
        "training": model.training,
        "heads": list(model.heads),
        "families": _family_records(model.saved, arrays),
    }
    parts = {}
    if model.chooser:
        parts["chooser"] = _encoder_record(model.chooser.encoder)
        parts["chooser"][1].update(weights=model.chooser.weights, bias=model.chooser.bias)
    if model.corrected:
        parts["corrected"] = _record(model.corrected)
    for part, (own_meta, own_arrays) in parts.items():
        meta[part] = own_meta
        arrays |= {f"{part}/{name}": array for name, array in own_arrays.items()}
    return meta, arrays


def _encoder_record(encoder: Encoder) -> _Record:
    durations = encoder.durations
    meta = {
        "curves": list(map(_curve_record, encoder.curves)),
        "categoricals": [
            {"feature": each.feature, "context": each.context, "scale": each.scale}
            for each in encoder.choices
        ],
        "phone_durations": durations
        and {"codes": durations.codes, "mean": durations.mean, "spread": durations.spread},
    }
    return meta, {f"categoricals/{at}/known": c.known for at, c in enumerate(encoder.choices)}


def read(data: bytes) -> dict[str, Any]:
    """The fields of a `Model`. Under `corrected` are those of another."""
    if not data:
        raise FormatError("is empty")
    try:
        meta, arrays = read_container(data, KIND, VERSION)
        if container_version(data) == 1:
            meta, arrays = format_1.migrate(meta, arrays)
        return _fields(meta, arrays)
    except (ValueError, LookupError, TypeError, AttributeError):
        raise FormatError("is damaged") from None


def _encoder(meta: dict[str, Any], arrays: dict[str, Column]) -> Encoder:
    choices = [
        Categorical(
            each["feature"], each["context"], each["scale"], arrays[f"categoricals/{at}/known"]
        )
        for at, each in enumerate(meta["categoricals"])
    ]
    durations = None
    if record := meta["phone_durations"]:
        durations = PhoneDurations(record["codes"], record["mean"], record["spread"])
    return Encoder(list(map(_curve, meta["curves"])), choices, durations)


def _fields(meta: dict[str, Any], arrays: dict[str, Column]) -> dict[str, Any]:
    heads = {
        head: Crf(*(arrays[f"heads/{head}/{part}"] for part in ("weights", "bias", "transitions")))
        for head in meta["heads"]
    }
    encoder = _encoder(meta, arrays)
    _check_shapes(encoder, heads)
    families = meta["families"]
    saved = {name: families[name] | arrays_under(f"families/{name}/", arrays) for name in families}
    return {
        "preset": meta["preset"],
        "encoder": encoder,
        "heads": heads,
        "settings": meta["settings"],
        "training": meta["training"],
        "saved": saved,
        "origins": list(map(_origin, meta["origins"])),
    } | (_correction(meta, arrays) if "chooser" in meta else {})


def _correction(meta: dict[str, Any], arrays: dict[str, Column]) -> dict[str, Any]:
    from kaldi_cnerr.features.correction.choices import Action
    from kaldi_cnerr.model.chooser import Chooser

    own = arrays_under("chooser/", arrays)
    chooser = Chooser(_encoder(meta["chooser"], own), own["weights"], own["bias"])
    if chooser.weights.shape != (len(chooser.encoder.owner), len(Action)):
        raise ValueError
    if "corrected" not in meta:
        return {"chooser": chooser}
    corrected = _fields(meta["corrected"], arrays_under("corrected/", arrays))
    return {"chooser": chooser, "corrected": corrected}


def _curve_record(curve: PiecewiseLinear) -> dict[str, Any]:
    return {
        "feature": curve.feature,
        "context": curve.context,
        "low": curve.low,
        "high": curve.high,
        "centre": curve.centre,
        "scale": curve.scale,
        "knots": curve.knots,
    }


def _curve(record: dict[str, Any]) -> PiecewiseLinear:
    keys = "feature", "context", "low", "high", "centre", "scale", "knots"
    return PiecewiseLinear(*(record[key] for key in keys))


def _origin_record(origin: Origin) -> dict[str, Any]:
    scale = origin.cost_scale
    return {
        "kind": origin.kind,
        "transition_model": origin.transition_model,
        "frame_shift": origin.frame_shift,
        "phones": origin.phones,
        "cost_scale": scale and {"size": scale.size, "spread": scale.spread},
    } | ({"transcript": origin.transcript} if origin.transcript else {})


def _origin(record: dict[str, Any]) -> Origin:
    scale = record["cost_scale"]
    return Origin(
        record["kind"],
        record["transition_model"],
        record["frame_shift"],
        tuple(record["phones"]),
        scale and CostScale(scale["size"], scale["spread"]),
        record.get("transcript"),
    )


def _family_records(families: dict[str, Saved], arrays: dict[str, Column]) -> dict[str, Any]:
    """Each family names its own keys. Its arrays are added to `arrays`."""
    records: dict[str, Any] = {}
    for name, saved in families.items():
        records[name] = {}
        for key, value in saved.items():
            if isinstance(value, np.ndarray):
                arrays[f"families/{name}/{key}"] = value
            else:
                records[name][key] = value
    return records


def _check_shapes(encoder: Encoder, heads: dict[str, Crf]) -> None:
    """Kernels trust them."""
    for crf in heads["error"], *heads.values():
        labels = len(crf.bias)
        shapes = (len(encoder.owner), len(CONTEXT), labels), (labels, labels)
        if (crf.weights.shape, crf.transitions.shape) != shapes:
            raise ValueError
