"""Users' real files. These need the evaluation material."""

import difflib
import statistics
from dataclasses import replace

import pytest
from support import jsonl

import kaldi_cnerr

DECODES = {
    "arabic-buckwalter": (17, 76.82),
    "digits-all-silence": (10, 100),
    "digits-text-aligned": (10, 0),
    "filipino-segments": (17, 4.71),
    "indonesian": (17, 2.25),
    "usc-phones-deep": (7, 56.73),
    "vietnamese-digits": (14, 5.11),
    "vietnamese-vivos": (17, 12.1),
}
TRAVELS = "filipino-segments indonesian usc-phones-deep vietnamese-digits vietnamese-vivos".split()


def transcribe(shared, name, **how):
    case, reading = shared / "field/decodes" / name, kaldi_cnerr.Reading(lmwt=DECODES[name][0])
    return kaldi_cnerr.apply(case / "exp/decode", lang=case / "lang", reading=reading, **how)


def score(shared, name, transcripts, directory):
    """Over the decoded utterances."""
    decoded = {utterance.id.encode() for utterance in transcripts}
    lines = (shared / "field/decodes" / name / "data/text").read_bytes().splitlines(keepends=True)
    (directory / "text").write_bytes(b"".join(x for x in lines if x.split()[0] in decoded))
    transcripts.write_ctm(directory / "ctm")
    return kaldi_cnerr.score(directory / "ctm", directory / "text")


@pytest.mark.parametrize("name", DECODES)
def test_each_decode_has_its_wer(shared, tmp_path, name):
    found = score(shared, name, transcribe(shared, name), tmp_path)
    assert found.wer == pytest.approx(DECODES[name][1], abs=1)


def test_the_built_in_model_travels(shared, tmp_path):
    gains = []
    for name in TRAVELS:
        plain = transcribe(shared, name, posterior=True)
        clipped = [replace(b, confidence=b.confidence.clip(0.01, 0.99)) for b in plain.batches]
        baseline = score(shared, name, replace(plain, batches=clipped), tmp_path).nce
        gains.append(score(shared, name, transcribe(shared, name), tmp_path).nce - baseline)
    assert statistics.mean(gains) >= 0 and min(gains) >= -0.15


def test_the_built_in_model_improves_on_a_poor_recognisers_confidences(shared, tmp_path):
    own, data = (
        shared / "corpus/pocketsphinx/libri_test.ctm",
        shared / "corpus/data/libri_test_pocketsphinx",
    )
    kaldi_cnerr.apply(own).write_ctm(tmp_path / "ctm")
    ours, theirs = (kaldi_cnerr.score(ctm, data=data).nce for ctm in (tmp_path / "ctm", own))
    assert ours >= theirs + 0.105


def test_our_networks_agree_with_htks(shared, cli):
    ours, htks = (
        [
            w["word"]
            for r in jsonl(
                cli("convert", shared / "field/formats" / name, "--format=jsonl", "-o", "-")
            )
            for w in r["words"]
        ]
        for name in ("htk-slf/htk-bn-dev03", "htk-confusion-network")
    )
    assert difflib.SequenceMatcher(a=ours, b=htks).ratio() >= 0.9


def test_pocketsphinx(shared, tmp_path):
    lattices = shared / "corpus/pocketsphinx/libri_test"
    ours, own = kaldi_cnerr.apply(lattices), kaldi_cnerr.apply(lattices.with_suffix(".ctm"))
    ours.write_ctm(tmp_path / "ctm")
    assert (
        kaldi_cnerr.score(tmp_path / "ctm", data=shared / "corpus/data/libri_test_pocketsphinx").wer
        <= 35.4
    )
    gaps = []
    for mine, theirs in zip(ours, own, strict=True):
        texts = ([word.text.upper() for word in each.words] for each in (mine, theirs))
        for a, b, size in difflib.SequenceMatcher(None, *texts).get_matching_blocks():
            gaps += [abs(mine.words[a + i].start - theirs.words[b + i].start) for i in range(size)]
    assert statistics.median(gaps) <= 0.03
