"""Describe a model: what it was trained on, what it needs, and how well it did."""

from typing import Any

from kaldi_cnerr.features.opinion.family import OpinionFeatures
from kaldi_cnerr.features.registry import FAMILIES, register_installed
from kaldi_cnerr.model.model import ERROR, Model
from kaldi_cnerr.model.origin import Origin

_STRONGEST = 10


def describe(model: Model) -> dict[str, Any]:
    """Plain values, for JSON. Nothing that the model names is loaded."""
    facts = model.training
    return {
        "preset": model.preset,
        "transcript": model.transcript,
        "trained_on": list(map(_origin, model.origins)),
        "words": facts["words"],
        "wrong_words": facts["wrong"],
        "settings": model.settings,
        "families": sorted(model.families),
        "needs": _needs(model),
        "held_out": {
            "nce": facts["nce"][ERROR],
            "ap_err": facts["ap"][ERROR],
            "posterior_nce": facts.get("posterior_nce"),
        },
        "correction": _correction(model),
        "heads": list(model.heads),
        "strongest_features": dict(list(facts["influence"].items())[:_STRONGEST]),
    }


def _correction(model: Model) -> dict[str, Any] | None:
    """Held-out figures, if it was trained with `correct`."""
    if not (facts := model.training.get("correction")):
        return None
    return {
        "changes_words": model.corrected is not None,
        "wer_before": facts["wer_before"],
        "wer_after": facts["wer_after"],
        "nce": model.corrected and model.corrected.training["nce"][ERROR],
    }


def _origin(origin: Origin) -> dict[str, Any]:
    return {
        "kind": origin.kind,
        "transition_model": origin.transition_model,
        "frame_shift": origin.frame_shift,
    }


def _needs(model: Model) -> list[dict[str, Any]]:
    """What must be at hand to apply it, beside the file itself."""
    register_installed()
    needs, opinions = [], model.saved.get(OpinionFeatures.name, {}).get("count", 1)
    for name in sorted(model.families):
        family = FAMILIES.get(name)
        options = [each.name for each in family.options if each.comes_with_speech] if family else []
        pretrained = model.saved.get(name, {}).get("name")
        if family is None or options or pretrained:
            is_registered = family is not None
            needs.append(
                {
                    "family": name,
                    "registered": is_registered,
                    "options": options,
                    "model": pretrained,
                    "count": opinions if name == OpinionFeatures.name else 1,
                }
            )
    return needs
