"""What goes into the review page."""

import base64
import io
import json
import random
import re
import sys
from pathlib import Path

import numpy as np
import pytest
from pages import PLAIN, write_input, write_sausages, write_wav
from support import DECODE, EXAMPLE, LANG


def embedded():
    """The page's utterances and clips."""
    html = Path("page.html").read_text()
    data = json.loads(re.search(r'id="data">(.*?)</script>', html)[1])
    return data["utterances"], list(map(base64.b64decode, re.findall(r'"clip-\d+">(.*?)<', html)))


def test_utterances_with_no_reference_are_left_out(report):
    write_input(text="shaky x e f g\n")
    assert "no reference for 1 utterance" in report(*PLAIN)
    html = Path("page.html").read_text()
    assert 'id="wer">50.0%' in html and "leave out 1 utterance " in html


@pytest.mark.parametrize("limit", ["--max-utterances=40", "--max-words=300", "--max-words=1"])
def test_the_most_doubtful_are_shown(report, limit):
    rng = random.Random(0)
    sentences = {
        f"u{number:04}": [("w", round(rng.random(), 6)) for _ in range(rng.randint(1, 20))]
        for number in range(3000)
    }
    write_input(sentences)
    report(*PLAIN, limit)
    doubt = {key: sum(1 - c for _, c in s) / (len(s) + 5) for key, s in sentences.items()}
    ranked = sorted(doubt, key=doubt.get, reverse=True)
    sizes = np.cumsum([len(sentences[key]) if "words" in limit else 1 for key in ranked])
    count = max(1, (sizes <= int(limit.split("=")[1])).sum())
    assert [utterance["id"] for utterance in embedded()[0]] == ranked[:count]
    assert f"Showing {count} of 3,000 utterances" in Path("page.html").read_text()


def test_a_sample_ignores_doubt_and_the_order_of_the_input(report):
    sentences = {f"u{number:03}": [("w", number / 1000)] for number in range(1000)}
    samples = []
    for each in sentences, dict(reversed(sentences.items())):
        write_input(each)
        assert "a random 200 shown" in report(*PLAIN, "--sample", "--max-utterances=200")
        samples.append([int(utterance["id"][1:]) for utterance in embedded()[0]])
    assert samples[0] == samples[1] and 440 < np.mean(samples[0]) < 560
    assert "This is no random sample" not in Path("page.html").read_text()
    report(*PLAIN, "--max-utterances=200")
    assert "This is no random sample" in Path("page.html").read_text()


def test_a_decode_with_no_words_has_a_wer(report):
    write_input(text="u a b\n")
    report(*write_sausages("u [ 0 1 ]\n"), "--data", "data")
    html = Path("page.html").read_text()
    assert 'id="wer">100.0%' in html and "No word has a reference" not in html


@pytest.mark.parametrize(("text", "misleads"), [("x e f", False), ("d e x", True)])
def test_nce_is_explained(report, text, misleads):
    write_input({"u": [("d", 0.2), ("e", 0.8), ("f", 0.9)]}, text=f"u {text}\n")
    report(*PLAIN)
    html = Path("page.html").read_text()
    assert "normalised cross entropy" in html and ("NCE is below 0" in html) == misleads


def test_segments_are_cut_from_any_format_as_opus(report, extra, tmp_path):
    soundfile = extra("soundfile")
    write_wav("long.wav")
    for name, layout in ("long.flac", "FLAC"), ("long.sph", "NIST"):
        soundfile.write(name, *soundfile.read("long.wav"), format=layout)
    write_input(
        {key: [("w", 0.1 * rank)] for rank, key in enumerate("abcd")},
        wav_scp=f"wav {tmp_path}/long.wav\nflac long.flac\nsph long.sph\n",
        segments="a wav 2 3\nb flac 4 5\nc sph 11 -1\nd wav 20 21\n",
    )
    assert "past the end of its file (1)" in report(*PLAIN)
    shown, clips = embedded()
    assert [u["cue"] and u["cue"]["clip"] for u in shown] == [0, 1, 2, None]
    for clip, pitch in zip(clips, [600, 1000, 2400], strict=True):
        samples, rate = soundfile.read(io.BytesIO(clip))
        assert b"OpusHead" in clip and len(samples) == rate
        assert np.abs(np.fft.rfft(samples)).argmax() == pitch
    assert str(tmp_path) not in Path("page.html").read_text()


def test_an_hour_of_audio_would_fit(report):
    write_wav("a.wav")
    write_input(wav_scp="calm a.wav\n")
    report(*PLAIN, f"--audio-mb={20 * 12 / 3600}")
    assert len(embedded()[1]) == 1


def test_missing_audio_is_explained_and_commands_run_only_if_allowed(report):
    write_wav("a.wav")
    write_input(
        {key: [("w", 0.1 * rank)] for rank, key in enumerate("abcdef")},
        wav_scp="a a.wav\nb a.wav\nc touch ran; cat a.wav |\nd gone.wav\ne in.ctm\n",
    )
    messages, html = report(*PLAIN, "--audio-mb=0.08"), Path("page.html").read_text()
    for phrase in "5 of the 6", "no room", "a command", "no such file", "not audio", "not in wav":
        assert phrase in messages and phrase in html
    assert [u["id"] for u in embedded()[0] if u["cue"]] == ["a"]
    assert not Path("ran").exists() and "gone.wav" not in html and "touch ran" not in html
    report(*PLAIN, "--run-wav-commands")
    assert [u["id"] for u in embedded()[0] if u["cue"]] == ["a", "b", "c"]


def test_the_same_input_gives_the_same_bytes(report):
    write_wav("a.wav")
    write_input(text="calm a b c\nshaky d e f\n", wav_scp="calm a.wav\n")
    report(*PLAIN)
    first = Path("page.html").read_bytes()
    report(*PLAIN)
    assert Path("page.html").read_bytes() == first


def test_a_missing_library_is_named_first(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    cli("report", "absent", "-o", "page.html").fails_with("jinja2", "[report]")


def test_the_page_names_its_model_and_only_a_trained_one_expects_an_error_rate(report, model):
    given = DECODE, "--lang", LANG, "--data", EXAMPLE / "data/test"
    for options, name, expects in [
        ([], "the built-in model", False),
        (["--posterior"], "the plain posterior", False),
        (["--model", model], f"the model {Path(model).name}", True),
    ]:
        report(*given, *options)
        html = Path("page.html").read_text().partition("<script")[0]
        assert f"Scored with <bdi>{name}</bdi>" in html
        assert ("expected" in html.lower()) == expects
        heads = html.partition("<tr><th>Speaker")[2].partition("</tr>")[0]
        assert heads.count("</th>") == html.partition("<tfoot>")[2].count("</td>") + 1
