"""A model of each released format must go on giving what it gave. Never regenerate these files."""

import json
from pathlib import Path

import pytest
from support import DECODE, LANG, jsonl


@pytest.mark.parametrize("path", sorted((Path(__file__).parent / "data").glob("format-*.model")))
def test_a_released_model_scores_as_it_did(cli, path):
    records = jsonl(
        cli("apply", DECODE, "--lang", LANG, "--model", path, "--format=jsonl", "-o", "-")
    )
    for line, record in zip(
        path.with_suffix(".jsonl").read_text().splitlines(), records, strict=False
    ):
        for old, new in zip(json.loads(line)["words"], record["words"], strict=True):
            for key in "word", "confidence", "deletion":
                assert new[key] == pytest.approx(old[key], abs=2e-4)


def test_released_networks_score_as_their_lattices_do(cli, model):
    networks = Path(__file__).parent / "data/format-1.networks"
    saved = cli("apply", networks, "--model", model, "-o", "-").ctm
    assert set(saved) < set(cli("apply", DECODE, "--lang", LANG, "--model", model, "-o", "-").ctm)
    assert len({line.file for line in saved}) == 3
