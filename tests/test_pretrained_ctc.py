"""A real CTC model, on synthetic speech."""

import os
from pathlib import Path

import pytest
from sounds import need, write_decode, write_table
from support import shell

from kaldi_cnerr import InputError
from kaldi_cnerr.features.audio.listener import find_pretrained

MODEL = "facebook/wav2vec2-base-960h"
SAID = [
    "THE OLD MAN WALKED SLOWLY DOWN THE ROAD",
    "SHE GAVE HIM A LETTER FROM HER MOTHER",
    "WE SHALL LEAVE THE HOUSE IN THE MORNING",
    "THEY FOUND A SMALL BOAT NEAR THE RIVER",
    "HE NEVER SPOKE OF THAT NIGHT AGAIN",
    "MANY PEOPLE CAME TO SEE THE GREAT SHIP",
]
SOUNDS_LIKE = (
    {"OLD": "COLD", "ROAD": "ROPE", "GAVE": "GAME", "MOTHER": "BROTHER", "LEAVE": "LEAD"}
    | {"HOUSE": "MOUSE", "BOAT": "COAT", "NEVER": "CLEVER", "NIGHT": "LIGHT", "SHIP": "SHOP"},
    {"MAN": "PAN", "LETTER": "BETTER", "MORNING": "WARNING", "SMALL": "TALL", "GREAT": "GRAY"},
)


def test_it_hears_errors_that_the_confidences_do_not_show(cli, extra):
    need("flite")
    extra("transformers")
    try:
        find_pretrained(MODEL)
    except InputError as error:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(str(error))
    said = {f"u{i}": sentence for i, sentence in enumerate(SAID)}
    for key, sentence in said.items():
        shell(f"flite -voice rms -t '{sentence.lower()}' -o {key}.wav")
    seconds = {key: extra("soundfile").info(f"{key}.wav").duration for key in said}
    write_table("data/wav.scp", {key: f"{key}.wav" for key in said})
    write_table("data/text", said)
    for name, errors in zip(("train.ctm", "test.ctm"), SOUNDS_LIKE, strict=True):
        decoded = {key: [errors.get(w, w) for w in text.split()] for key, text in said.items()}
        write_decode(name, decoded, seconds)

    options = "--data=data", "--audio-cache=cache"
    assert cli("train", "train.ctm", *options, "--audio-model", MODEL, "-o", "model").status == 0
    lines = cli("apply", "test.ctm", *options, "--model=model", "-o", "-").ctm
    doubted = sorted(lines, key=lambda line: line.confidence)[: len(lines) // 5]
    assert {line.word for line in doubted} >= set(SOUNDS_LIKE[1].values())
    assert len(list(Path("cache").glob("*/*"))) == len(SAID)
