"""Turn a model file of format 1 into one of format 2. `schema` describes the latter."""

from typing import Any

from kaldi_cnerr.core.columns import Column


def migrate(old: dict[str, Any], arrays: dict[str, Column]) -> tuple[Any, dict[str, Column]]:
    """Format 1 numbered its arrays, and recorded nothing of the recogniser."""
    named = {}

    def move(record: dict[str, Any], prefix: str, *fields: str) -> None:
        for field in fields:
            named[f"{prefix}/{field}"] = arrays[record[field]["$array"]]

    def pick(record: dict[str, Any], *fields: str) -> dict[str, Any]:
        return {field: record[field] for field in fields}

    encoder, sources = old["encoder"], old["aids"]
    for head, crf in old["heads"].items():
        move(crf, f"heads/{head}", "weights", "bias", "transitions")
    for index, choice in enumerate(encoder["choices"]):
        move(choice, f"categoricals/{index}", "known")

    families: dict[str, Any] = {}
    if listed := sources["listed"]:
        families["listed"] = pick(listed, "spellings") | {"untaught": []}
        move(listed, "families/listed", "values")
    if ngram := sources["ngram"]:
        families["ngram"] = pick(ngram, "order", "folds_case") | {"has_unk": False}
        move(ngram, "families/ngram", "keys", "log_probability", "backoff")
    for family in "neural", "syntax":
        if sources[family]:
            families[family] = pick(sources[family], "name")

    curve_fields = "feature", "context", "low", "high", "centre", "scale", "knots"
    durations = encoder["durations"]
    meta = {
        "preset": old["preset"],
        "settings": old["settings"],
        "origins": [],
        "training": old["training"],
        "curves": [pick(curve, *curve_fields) for curve in encoder["curves"]],
        "categoricals": [pick(each, "feature", "context", "scale") for each in encoder["choices"]],
        "phone_durations": durations and pick(durations, "codes", "mean", "spread"),
        "heads": list(old["heads"]),
        "families": families,
    }
    return meta, named
