"""Say what a model was trained on, what it needs, and how well it did on held-out speakers."""

import math
from argparse import ArgumentParser, Namespace
from typing import Any

from kaldi_cnerr.cli.messages import flag_of
from kaldi_cnerr.core.decode_options import show
from kaldi_cnerr.model.model import load_model
from kaldi_cnerr.tasks.info import describe
from kaldi_cnerr.writers.table import figure, format_json

EXAMPLE = "kaldi-cnerr info exp/chain/cal"

_PURPOSES = {
    None: "a decode's own words",
    "supplied": "a --transcript, having learnt from real errors",
    "planted": "a --transcript, having learnt from planted errors",
}


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a model, or a calibration directory")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def run(arguments: Namespace) -> None:
    facts = describe(load_model(arguments.model))
    if arguments.json:
        # JSON has no infinity, so a beam that prunes nothing is null.
        settings = {k: None if v == math.inf else v for k, v in facts["settings"].items()}
        print(format_json(facts | {"settings": settings}))
        return
    held_out = facts["held_out"]
    quality = f"NCE {figure(held_out['nce'], 3)}, AP of errors {figure(held_out['ap_err'], 3)}"
    if held_out["posterior_nce"] is not None:
        quality += f" (the calibrated posterior: NCE {figure(held_out['posterior_nce'], 3)})"
    flags = ", ".join(f"{flag_of(k)} {show(v)}" for k, v in facts["settings"].items())
    sections: dict[str, list[str]] = {
        "Judges": [_PURPOSES[facts["transcript"]]],
        "Trained on": [
            f"{facts['words']:,} words, {facts['wrong_words']:,} of them wrong",
            *(list(map(_origin, facts["trained_on"])) or ["a recogniser that it does not record"]),
        ],
        "Settings": [flags or "those of the input"],
        "Preset": [f"{facts['preset']}, with the families {', '.join(facts['families'])}"],
        "Needs": list(map(_need, facts["needs"])) or ["nothing more"],
        "Held out": [quality],
        "Correction": [_correction(facts["correction"])],
        "Strongest": [
            f"{amount:.2f} {name}" for name, amount in facts["strongest_features"].items()
        ],
    }
    for title, lines in sections.items():
        print(f"{title:<12}" + f"\n{'':<12}".join(lines))


def _correction(facts: dict[str, Any] | None) -> str:
    if facts is None:
        return "not trained with --correct"
    wers = f"held-out WER {facts['wer_before']:.2f}% before, {facts['wer_after']:.2f}% after"
    return wers if facts["changes_words"] else f"{wers}; too small a gain, so it changes no word"


def _origin(origin: dict[str, Any]) -> str:
    parts = [origin["kind"]]
    if origin["transition_model"]:
        parts.append(f"transition model {origin['transition_model']}")
    if origin["frame_shift"]:
        parts.append(f"frames of {origin['frame_shift']:g} s")
    return ", ".join(parts)


def _need(need: dict[str, Any]) -> str:
    if not need["registered"]:
        return f"the feature family '{need['family']}', which is not installed"
    times = f" {need['count']} times" if need["count"] > 1 else ""
    flags = [f"{flag_of(option)}{times} for the speech to be scored" for option in need["options"]]
    return ", ".join([need["model"], *flags] if need["model"] else flags)
