"""The review page, in a real browser."""

import base64
import io
import json
import random
import re
import sys
import wave
from pathlib import Path

import numpy as np
import pytest
from support import DECODE, EXAMPLE, LANG, jsonl

QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
).split()
RATE = 8000
SAMPLES = np.random.default_rng(0).integers(-999, 999, 12 * RATE).astype("<i2")
SMALL = {
    "calm": [("a", 0.9), ("b", 0.4), ("c", 0.9)],
    "shaky": [("d", 0.2), ("e", 0.3), ("f", 0.7)],
}
PLAIN = "in.ctm", "--posterior", "--data", "data"


@pytest.fixture(scope="module")
def browser(extra, chromium):
    with extra("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture
def report(cli, extra):
    """Write page.html, and return the messages."""
    extra("jinja2"), extra("matplotlib")

    def write(*arguments):
        run = cli("report", *arguments, "-o", "page.html")
        assert run.status == 0, run.err
        return run.err

    return write


@pytest.fixture
def visit(browser, tmp_path):
    """Open page.html. It must log nothing and fetch nothing."""
    page, faults, address = browser.new_page(), [], (tmp_path / "page.html").as_uri()
    page.on("console", lambda message: faults.append(message.text))
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda r: r.url.startswith((address, "blob:")) or faults.append(r.url))

    def go():
        page.goto(address)
        return page

    yield go
    page.close()
    assert not faults


def write_input(sentences=SMALL, **tables):
    """A CTM with a word each second, and a data directory."""
    lines = (
        f"{key} 1 {start} 0.3 {word} {confidence}\n"
        for key, words in sentences.items()
        for start, (word, confidence) in enumerate(words)
    )
    Path("in.ctm").write_bytes("".join(lines).encode(errors="surrogateescape"))
    Path("data").mkdir(exist_ok=True)
    for name, text in tables.items():
        Path("data", name.replace("_", ".")).write_text(text)


def write_wav(name):
    with wave.open(name, "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(SAMPLES.tobytes())


def embedded():
    """The page's utterances and clips."""
    html = Path("page.html").read_text()
    data = json.loads(re.search(r'id="data">(.*?)</script>', html)[1])
    return data["utterances"], list(map(base64.b64decode, re.findall(r'"audio/\w+">(.*?)<', html)))


def texts(page, selector):
    return [text.strip() for text in page.locator(selector).all_text_contents()]


def test_the_page_agrees_with_apply_and_score(cli, report, visit, model):
    data = EXAMPLE / "data/test"
    given = DECODE, "--lang", LANG, "--data", data, "--model", model
    report(*given)
    cli("apply", *given, "-o", "out.ctm")
    score = json.loads(cli("score", "out.ctm", "--data", data, "--json").out)
    applied = {u["utterance"]: u for u in jsonl(cli("apply", *given, "--format=jsonl", "-o", "-"))}
    page = visit()
    assert page.text_content("#wer") == f"{score['wer']:.1f}%"
    assert float(page.text_content("#nce")) == pytest.approx(score["nce"], abs=0.002)
    assert page.locator("figure svg:has-text('Raw posterior')").count() == 4
    assert len(texts(page, "tbody th")) == len((data / "spk2utt").read_text().splitlines())
    shown = [applied[key] for key in texts(page, "h3")]
    words = [word for utterance in shown for word in utterance["words"]]
    assert texts(page, "article .word") == [word["word"] for word in words]
    assert len(texts(page, "article .opens")) == sum(len(u["segments"]) for u in applied.values())
    contested = [index for index, word in enumerate(words) if len(word["rivals"]) > 1]
    for index, action in (contested[0], "hover"), (contested[-1], "focus"):
        getattr(page.locator("article .word").nth(index), action)()
        rivals = [rival["word"] or "(no word)" for rival in words[index]["rivals"][:6]]
        assert page.is_visible("#tip") and texts(page, "#tip .rival bdi") == rivals
    page.set_viewport_size({"width": 360, "height": 700})
    page.keyboard.press("Escape")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_the_slider_marks_segments_and_counts(report, visit):
    write_input(text="calm a b c\nshaky x e y\n")
    report(*PLAIN)
    page = visit()
    assert texts(page, "article .wrong") == ["d", "f"]
    assert texts(page, ".reference") == ["x e y"]
    for level, flagged, opens, closes, counts in (
        ("0.5", "deb", "db", "eb", "3 of all 6 words flagged (50.0%) · precision 33.3%"),
        ("0.3", "d", "d", "d", "precision 100.0% · recall 50.0%"),
        ("1", "defabc", "da", "fc", "precision 33.3% · recall 100.0%"),
        ("0", "", "", "", "precision n/a"),
    ):
        page.fill("#threshold", level)
        marked = ["".join(texts(page, f"article .{c}")) for c in ("flagged", "opens", "closes")]
        assert marked == [flagged, opens, closes]
        assert counts in page.text_content("#counts")


def test_the_keyboard_moves_one_tab_stop(report, visit):
    write_input()
    report(*PLAIN)
    page = visit()
    page.focus("#threshold")
    keys = "Tab ArrowLeft ArrowRight n n p ArrowDown End ArrowUp End ArrowRight".split()
    for key, word in zip(keys, "ddebbeacdfa", strict=True):
        page.keyboard.press(key)
        assert texts(page, ":focus") == texts(page, "article [tabindex='0']") == [word]


@pytest.mark.parametrize("by_key", [False, True])
def test_a_word_plays_in_its_context_and_stops(report, visit, by_key):
    write_wav("a b.wav")
    write_input(wav_scp="calm a b.wav\n")
    report(*PLAIN)
    page = visit()
    page.evaluate("() => { window.paused = new Promise(done => player.onpause = done); }")
    page.evaluate("() => { player.onplaying = () => window.began ??= player.currentTime; }")
    word = page.locator(".audible .word").nth(2)
    word.press("Enter") if by_key else word.click()
    page.evaluate("Promise.race([paused, new Promise((_, fail) => setTimeout(fail, 30000))])")
    start, end = page.evaluate("[began, player.currentTime]")
    assert 1.39 <= start < end and 2.89 <= end < 11  # The file lasts 12 s.
    assert not texts(page, ".playing")


def test_markup_stays_text(report, visit):
    words = ["<script>", "</script>", "</td>", "<!--", "{{1}}", "$x$", "&amp;", "caf\udce9"]
    key, speaker = "<i>u</i>", "</th><b>s"
    sentences = {key: [(word, 0.4) for word in words]}
    write_input(sentences, text=f"{key} </p> <script>\n", utt2spk=f"{key} {speaker}\n")
    report(*PLAIN)
    page = visit()
    assert texts(page, "article .word") == [*words[:-1], "caf\ufffd"]
    assert texts(page, "tbody th, h3, .reference") == [speaker, key, "</p> <script>"]
    page.locator("article .word").nth(2).focus()
    assert texts(page, "#tip .head bdi") == ["</td>"]


def test_input_with_no_times(cli, report, visit):
    Path("words.txt").write_text("<eps> 0\nyes 1\nno 2\n")
    Path("in.sau").write_text("u [ 1 0.6 2 0.4 ] [ 0 1 ]\nempty [ 0 1 ]\n")
    report("in.sau", "--lang", ".", "--posterior")
    page = visit()
    page.click("article .word")
    assert texts(page, "article p") == ["yes", "No words"]
    assert texts(page, "#tip .rival bdi") == ["no"]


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


def test_segments_are_cut_from_wav_and_other_files_go_in_once(report, tmp_path):
    write_wav("long.wav")
    Path("other.flac").write_bytes(b"fLaC" + bytes(50))
    write_input(
        {key: [("w", 0.1 * rank)] for rank, key in enumerate("abcd")},
        wav_scp=f"wav {tmp_path}/long.wav\nflac other.flac\n",
        segments="a wav 2 3.5\nb flac 1 2\nc flac 4 -1\nd wav 20 21\n",
    )
    assert "past the end of its file (1)" in report(*PLAIN)
    shown, (cut, whole) = embedded()
    assert [u["cue"] for u in shown] == [[0, 0, 1.5], [1, 1, 2], [1, 4, None], None]
    with wave.open(io.BytesIO(cut)) as file:
        assert file.readframes(10**6) == SAMPLES[2 * RATE : int(3.5 * RATE)].tobytes()
    assert whole == Path("other.flac").read_bytes()
    assert str(tmp_path) not in Path("page.html").read_text()


def test_missing_audio_is_explained_and_commands_are_not_run(report):
    write_wav("a.wav"), write_wav("b.wav")
    write_input(
        {key: [("w", 0.1 * rank)] for rank, key in enumerate("abcdef")},
        wav_scp="a a.wav\nb b.wav\nc touch ran |\nd gone.wav\ne in.ctm\n",
    )
    messages = report(*PLAIN, "--audio-mb=0.3")
    for phrase in "5 of the 6", "no room", "never run", "no such file", "not WAV", "not in wav.scp":
        assert phrase in messages and phrase in Path("page.html").read_text()
    assert [u["id"] for u in embedded()[0] if u["cue"]] == ["a"]
    assert not Path("ran").exists()


def test_the_same_input_gives_the_same_bytes(report):
    write_input(text="calm a b c\nshaky d e f\n")
    report(*PLAIN)
    first = Path("page.html").read_bytes()
    report(*PLAIN)
    assert Path("page.html").read_bytes() == first


def test_a_missing_library_is_named_first(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    cli("report", "absent", "-o", "page.html").fails_with("jinja2", "[report]")


def test_the_page_names_its_model_and_only_a_trained_one_expects_an_error_rate(
    report, visit, model
):
    given = DECODE, "--lang", LANG, "--data", EXAMPLE / "data/test"
    for options, name, expects in [
        ([], "the built-in model", False),
        (["--posterior"], "the plain posterior", False),
        (["--model", model], f"the model {Path(model).name}", True),
    ]:
        report(*given, *options)
        page = visit()
        assert texts(page, "#model bdi") == [name]
        assert ("expected" in page.text_content("body").lower()) == expects
        assert len(texts(page, "thead tr:last-child th")) == len(texts(page, "tfoot tr > *"))
