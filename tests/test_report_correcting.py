"""Correcting, exporting, keeping and finding, in real browsers."""

from pathlib import Path

import pytest
from pages import DESKTOP, PHONE, PLAIN, SMALL, write_input, write_sausages, write_wav
from support import DECODE, LANG

WORD = "article .word"
SAUSAGES = "u [ 1 0.4 2 0.35 0 0.25 ] [ 3 0.6 4 0.4 ] [ 5 1 ]\nv [ 6 0.9 7 0.1 ]\nw [ 0 1 ]\n"
at_both_sizes = pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])


def listed(page):
    return page.texts("article:not([hidden]) h3")


def load(page, data):
    Path("work.json").write_bytes(data)
    page.run("document.getElementById('status').textContent = ''")
    page.find("#file").send_keys(str(Path("work.json").absolute()))
    page.wait("document.getElementById('status').textContent")
    return page.text("#status")


@at_both_sizes
def test_correct_by_pointer_then_reload_and_export(report, visit, size):
    report(*write_sausages(SAUSAGES))
    page = visit(*size)
    page.click(WORD)
    page.click("#box .rival")
    page.click("#box #before")
    page.press("so", "ENTER")
    page.click(WORD, 2)
    page.click("#box #delete")
    page.click(WORD, 3)
    page.click("#box #after")
    page.press("the end")
    page.click("#box #close")
    page.click(".finish")
    page.click(".finish", 1)
    page.click("#bar #undo")
    page = visit(*size)
    assert page.text("#progress") == "5 words done" and page.texts("article .deleted") == ["c"]
    assert page.download("#export-done") == b"u so b e the end\n"
    assert page.download("#export-all") == b"u so b e the end\nv f\nw\n"


def test_correct_by_key(report, visit):
    report(*write_sausages(SAUSAGES))
    page = visit()
    page.press("n", "2", "RIGHT", "1", "0", "i", "new", "ENTER", "RIGHT", "DELETE", "z")
    page.press("e", "never", "ESCAPE", "d", "e", "nd u", "ENTER", "d", "e", "late", "ENTER", "d")
    assert page.download("#export-done") == b"u c new e\nv nd u\nw late\n"
    page.press("z" * 20)
    assert page.download("#export-all") == b"u a c e\nv f\nw\n"


def test_what_is_typed_stays_text_and_bytes_stay_bytes(report, visit):
    write_input({"\udcff": [("a", 0.1), ("caf\udce9", 0.2)], "\U0001f480": [("b\xa0c", 1)]})
    report(*PLAIN)
    page = visit()
    page.press("n", "e")
    paste = """const event = new Event("paste", {cancelable: true});
        event.clipboardData = {getData: () => arguments[0]};
        document.activeElement.dispatchEvent(event)"""
    page.run(paste, "<img src=x>\tone\r\ntwo\0\x1b[0m\u2028é ")
    page.press("ENTER", "RIGHT", "e", "END", "s", "ENTER")
    page = visit()
    assert page.texts(WORD)[0] == "<img src=x> one two [0m é" and not page.texts("img")
    expected = "\U0001f480 b\xa0c\n\udcff <img src=x> one two [0m é caf\udce9s\n"
    assert page.download("#export-all") == expected.encode(errors="surrogateescape")


def test_train_takes_the_export(cli, report, visit):
    report(DECODE, "--lang", LANG)
    page = visit()
    page.press("nex\ue007" * 25)
    Path("text").write_bytes(page.download("#export-all"))
    run = cli("train", DECODE, "--lang", LANG, "--ref", "text", "--lmwt", 10, "-o", "model")
    assert run.status == 0, run.err


def test_work_belongs_to_its_page(report, visit):
    write_input()
    report(*PLAIN)
    page = visit()
    page.press("n", "e", "x", "ENTER", "d")
    saved = page.download("#save")
    page.run("localStorage.clear()")
    page = visit()
    assert "not a file from" in load(page, b"calm a b c\n")
    assert "damaged" in load(page, saved.replace(b'"x"', b'"x\\ncalm y"'))
    assert page.text("#progress") == "0 words done"
    assert "Loaded" in load(page, saved) and page.texts(".done .word") == ["x", "e", "f"]
    write_input({**SMALL, "shaky": [("g", 0.1)]})
    report(*PLAIN)
    page = visit()
    assert "another report" in load(page, saved)
    assert not page.texts(".done, article .changed")


@at_both_sizes
def test_search_filters_order_and_links(report, visit, size):
    write_wav("a.wav")
    write_input(
        {"u1": [("Red", 1), ("fox", 1)], "u#2": [("red", 0.1), ("hen", 1)], "u3": [("bred", 0.6)]},
        utt2spk="u1 ann\nu#2 anna\nu3 ann\n",
        segments="u1 r 1 2\nu#2 s 0 1\nu3 r 0 1\n",
        wav_scp="s a.wav\n",
    )
    report(*PLAIN)
    page = visit(*size)
    page.click("#search")
    page.press("red  f")
    assert listed(page) == ["u1"] and page.texts(".hit") == ["Red", "fox"]
    everything = ["u#2", "u3", "u1"]
    for query, keys in (
        ('"red"', ["u#2", "u1"]),
        ("u3", ["u3"]),
        ("anna", ["u#2"]),
        ("", everything),
    ):
        page.fill("#search", query)
        assert listed(page) == keys
    page.click(".finish")
    for name, keys in ("flagged", ["u#2"]), ("audible", ["u#2"]), ("unfinished", ["u3", "u1"]):
        page.click(f"#only-{name}")
        assert listed(page) == keys
        page.click(f"#only-{name}")
    for order in "random", "time":
        page.find(f"option[value={order}]").click()
        assert page.find("#at-random").is_displayed() == (order == "random")
    assert listed(page) == ["u3", "u1", "u#2"]
    page.click("a.speaker")
    page.wait("!document.getElementById('speaker').hidden")
    assert listed(page) == ["u3", "u1"]
    page = visit(*size, link=page.find("h3 a", 2).get_dom_attribute("href"))
    assert page.text(":focus") == "red"


def test_two_tabs_keep_each_others_work(report, visit):
    write_input()
    report(*PLAIN)
    page = visit()
    first = page.driver.current_window_handle
    page.driver.switch_to.new_window("tab")
    visit().click(".finish", 1)
    page.driver.close()
    page.driver.switch_to.window(first)
    page.wait("document.querySelector('.done')")
    page.click(".finish")
    assert visit().text("#progress") == "6 words done"
