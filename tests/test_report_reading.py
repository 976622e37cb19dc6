"""Reading the review page, and listening to it, in real browsers."""

import json
import time

import pytest
from pages import PHONE, PHONE_ON_ITS_SIDE, PLAIN, SMALL, write_input, write_sausages, write_wav
from support import DECODE, EXAMPLE, LANG, jsonl

WORD = "article .word"
CONTESTED = "[ 1 0.3 2 0.2 3 0.1 4 0.1 5 0.1 6 0.1 7 0.1 ] "


def test_the_page_agrees_with_apply_and_score(cli, report, visit, model):
    data = EXAMPLE / "data/test"
    given = DECODE, "--lang", LANG, "--data", data, "--model", model
    report(*given)
    cli("apply", *given, "-o", "out.ctm")
    score = json.loads(cli("score", "out.ctm", "--data", data, "--json").out)
    applied = {u["utterance"]: u for u in jsonl(cli("apply", *given, "--format=jsonl", "-o", "-"))}
    page = visit(360, 700)
    assert page.text("#wer") == f"{score['wer']:.1f}%"
    assert float(page.text("#nce")) == pytest.approx(score["nce"], abs=0.002)
    assert ["Raw posterior" in text for text in page.texts("figure svg")] == [True] * 4
    assert len(page.texts("tbody th")) == len((data / "spk2utt").read_text().splitlines())
    words = [word for key in page.texts("h3") for word in applied[key]["words"]]
    assert page.texts(WORD) == [word["word"] for word in words]
    assert len(page.texts("article .opens")) == sum(len(u["segments"]) for u in applied.values())
    index = next(index for index, word in enumerate(words) if len(word["rivals"]) > 1)
    page.click(WORD, index)
    rivals = [rival["word"] or "(no word)" for rival in words[index]["rivals"][:6]]
    assert page.texts("#box .rival bdi") == rivals
    assert page.run("return document.documentElement.scrollWidth") <= 360


def test_the_slider_marks_segments_counts_and_plots(report, visit):
    write_input(text="calm a b c\nshaky x e y\n")
    report(*PLAIN)
    page = visit()
    assert page.texts("article .wrong") == ["d", "f"] and page.text(".reference") == "x e y"
    for level, flagged, opens, closes, counts in (
        ("0.3", "d", "d", "d", "precision 100.0% · recall 50.0%"),
        ("1", "defabc", "da", "fc", "precision 33.3% · recall 100.0%"),
        ("0", "", "", "", "precision n/a"),
        ("0.5", "deb", "db", "eb", "3 of all 6 words flagged (50.0%) · precision 33.3%"),
    ):
        page.fill("#threshold", level)
        marked = ["".join(page.texts(f"article .{c}")) for c in ("flagged", "opens", "closes")]
        assert marked == [flagged, opens, closes] and counts in page.text("#counts")
    frame, ring = page.rectangle(".frame", 1), page.rectangle(".marker", 1)
    recall = (ring["left"] + ring["width"] / 2 - frame["left"]) / frame["width"]
    precision = (frame["bottom"] - ring["top"] - ring["height"] / 2) / frame["height"]
    assert (recall, precision) == pytest.approx((1 / 2, 1 / 3), abs=0.01)


def test_the_keyboard_moves_one_tab_stop_in_any_layout(report, visit):
    write_input()
    report(*PLAIN)
    page = visit()
    page.run("document.getElementById('threshold').focus()")
    keys = "TAB LEFT RIGHT n n p DOWN END UP END RIGHT".split()
    for key, word in zip(keys, "ddebbeacdfa", strict=True):
        page.press(key)
        assert page.texts(":focus") == page.texts("article [tabindex='0']") == [word]
    script = "document.activeElement.dispatchEvent(new KeyboardEvent('keydown', arguments[0]))"
    for key, code, word in ("т", "N", "b"), ("ज", "P", "e"), ("n", "L", "b"), ("\u0433", "U", "b"):
        page.run(script, {"key": key, "code": f"Key{code}", "bubbles": True})
        assert page.text(":focus") == word
    assert "no audio" in page.text("#status")


@pytest.mark.parametrize("size", [PHONE, PHONE_ON_ITS_SIDE])
def test_the_box_is_on_screen_and_clear_of_its_word_and_the_bar(report, visit, size):
    report(*write_sausages("".join(f"u{number} {CONTESTED * 3}\n" for number in range(30))))
    page = visit(*size)
    for share in 0.3, 0.55, 0.93:
        page.find(WORD, 47).location_once_scrolled_into_view  # noqa: B018
        page.settle()
        page.run("scrollBy(0, arguments[0])", page.rectangle(WORD, 47)["top"] - share * size[1])
        page.settle()
        page.click(WORD, 47, scroll=False)
        box, word = page.rectangle("#box"), page.rectangle(WORD, 47)
        assert page.find("#box").is_displayed() and box["height"] > 100
        assert page.rectangle("#bar")["bottom"] <= box["top"] and box["bottom"] <= size[1]
        assert box["left"] >= 0 and box["right"] <= size[0]
        assert box["top"] >= word["bottom"] or box["bottom"] <= word["top"]
        page.click("#box #close")


def test_the_pointer_can_reach_the_rivals(report, visit):
    report(*write_sausages(f"u {CONTESTED} [ 8 0.6 7 0.4 ]\n"))
    page = visit()
    page.point(WORD)
    page.wait("!document.getElementById('box').hidden")
    move = "dispatchEvent(new PointerEvent('pointermove', {bubbles: true, pointerType: 'mouse'}))"
    crossed = page.find(WORD, 1), page.find("#box")
    page.run(f"for (const element of arguments) element.{move}", *crossed)
    time.sleep(0.5)
    page.click("#box .rival", 1)
    assert page.texts(WORD) == ["c", "h"]


def test_find_matches_a_phrase_and_n_goes_on_from_there(report, visit):
    write_wav("a.wav")
    write_input(
        {**SMALL, "last": [("one", 1), ("two", 1), ("three", 0.45)]},
        wav_scp="calm a.wav\n",
        text="last one and two three\n",
    )
    report(*PLAIN)
    page = visit()
    assert page.run("return find('one two')")
    page.press("n")
    assert page.text(":focus") == "three"
    page.click(".play")
    page.press("n")
    assert page.text(":focus") == "b"


def test_a_word_plays_in_its_context_and_messages_clear(report, visit):
    write_wav("a b.wav")
    write_input(wav_scp="calm a b.wav\n")
    report(*PLAIN)
    page = visit()
    page.press("n", "ENTER")
    assert "no audio" in page.text("#status")
    page.press("DOWN")
    assert not page.text("#status")
    page.run("player.onplaying = () => window.began ??= player.currentTime")
    page.press("END", "ENTER")
    page.wait("window.began && player.paused")
    start, end = page.run("return [began, player.currentTime]")
    assert 1.39 <= start < end and 2.89 <= end < 11  # The file lasts 12 s.
    assert not page.texts(".playing")
    page.press("u", "ESCAPE")
    assert page.run("return player.paused") and page.find("#box").is_displayed()


def test_a_touch_stops_the_audio(report, visit):
    write_wav("a.wav")
    write_input(wav_scp="calm a.wav\n")
    report(*PLAIN)
    page = visit(*PHONE)
    for stop in ".play", "#bar #stop":
        page.click(".play")
        assert not page.run("return player.paused")
        page.click(stop)
        assert page.run("return player.paused")


def test_right_to_left_lines_are_in_spoken_order(report, visit):
    lines = {"u": "<unk> مرحبا بكم", "v": "هذا new york جميل"}
    write_input({key: [(word, 1) for word in line.split()] for key, line in lines.items()})
    report(*PLAIN)
    page = visit()
    lefts = [page.rectangle(WORD, index)["left"] for index in range(7)]
    assert lefts[0] > lefts[1] > lefts[2] and lefts[3] > lefts[4] > lefts[5] > lefts[6]
    assert page.run("return find('new york')")
    page.click(WORD)
    for word in " ".join(lines.values()).split()[1:]:
        page.press("LEFT")
        assert page.text(":focus") == word


def test_missing_words_are_marked_and_the_theme_is_followed(report, visit):
    write_input(text="calm x a b c\nshaky d e x f\n")
    report(*PLAIN)
    page = visit()
    marks = [page.find(WORD, index).value_of_css_property("background-image") for index in range(6)]
    assert [word for word, mark in zip("defabc", marks, strict=True) if "conic" in mark] == [
        "e",
        "a",
    ]
    assert "31, 37, 46" in page.find("#totals div").value_of_css_property("background-color")
    assert "20, 24, 30" in page.find("html").value_of_css_property("background-color")
    assert "232, 236, 241" in page.find("svg text").value_of_css_property("fill")


def test_markup_stays_text(report, visit):
    words = ["<script>", "</script>", "</td>", "<!--", "{{1}}", "$x$", "&amp;", "caf\udce9"]
    key, speaker = "<i>u</i>", "</th><b>s"
    sentences = {key: [(word, 0.4) for word in words]}
    write_input(sentences, text=f"{key} </p> <script>\n", utt2spk=f"{key} {speaker}\n")
    report(*PLAIN)
    page = visit()
    assert page.texts(WORD) == [*words[:-1], "caf\ufffd"]
    assert page.texts("tbody th, h3, .reference") == [speaker, key, "</p> <script>"]
    page.click(WORD, 2)
    assert page.texts("#box bdi") == ["</td>"]
