"""The whole pipeline on the example that ships with the package."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from kaldi_cnerr import api
from kaldi_cnerr.kaldi.data_dir import read_references

EXAMPLE = Path(__file__).parents[1] / "data" / "example"


@dataclass(frozen=True)
class Demo:
    training_words: int
    utterances: list[api.Utterance]
    references: dict[str, list[str]]
    scores: dict[str, api.Score]


def run_demo(output: str | None) -> Demo:
    lang, test, text = EXAMPLE / "lang", EXAMPLE / "exp/decode_test", EXAMPLE / "data/test/text"
    model = api.train(EXAMPLE / "exp/decode_train", lang=lang, data=EXAMPLE / "data/train")
    reading = api.Reading(lmwt=model.settings["lmwt"])
    results = {
        "posterior": api.apply(test, lang=lang, posterior=True, reading=reading),
        "model": api.apply(test, lang=lang, model=model),
    }
    with tempfile.TemporaryDirectory() as scratch:
        directory = Path(output or scratch)
        model.save(directory / "model")
        for name, transcripts in results.items():
            transcripts.write_ctm(directory / f"{name}.ctm")
        scores = {name: api.score(directory / f"{name}.ctm", text) for name in results}
    return Demo(model.training["words"], list(results["model"]), read_references(text), scores)
