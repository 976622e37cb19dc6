"""The forms that an archive comes in."""

import io
import struct
import sys

import pytest
import toy
from support import DECODE, LANG, MDL, archive_bytes

from kaldi_cnerr.readers import kaldi_lattice

POSTERIOR = "--lang", LANG, "--mdl", MDL, "--posterior", "-o", "-"


def binary_lattice(compact, double, states=2, symbols=()):
    """Words 1 and 2, at costs 0 and ln 3, laid out as OpenFst does."""
    cost = "<dd" if double else "<ff"
    kind = (b"compactlattice%d4" if compact else b"lattice%d") % (8 if double else 4)

    def weight(graph, ids):
        string = struct.pack(f"<i{len(ids)}i", len(ids), *ids) if compact else b""
        return struct.pack(cost, graph, 0) + string

    data = b"utt " + struct.pack("<ii6si", 2125659606, 6, b"vector", len(kind)) + kind
    data += struct.pack("<iiQqqq", 2, 3 if symbols else 0, 0, 0, states, 0)
    if symbols:
        table = struct.pack("<ii5sqq", 2125658996, 5, b"words", len(symbols), len(symbols))
        for number, symbol in enumerate(symbols):
            table += struct.pack(f"<i{len(symbol)}sq", len(symbol), symbol.encode(), number)
        data += 2 * table
    data += weight(float("inf"), []) + struct.pack("<q", 2)
    for word, graph in (1, 0), (2, 1.098612):
        data += struct.pack("<ii", word if compact else 7, word) + weight(graph, [7])
        data += struct.pack("<i", 1)
    return data + weight(0, []) + struct.pack("<q", 0)


@pytest.mark.parametrize("compact", [True, False])
@pytest.mark.parametrize("double", [True, False])
def test_the_four_arc_types(cli, tmp_path, compact, double):
    arguments = toy.write("")
    (tmp_path / "lat.txt").write_bytes(binary_lattice(compact, double))
    assert cli("apply", *arguments, "--posterior", "-o", "-").out == "utt 1 0.000 0.010 a 0.7500\n"


def test_symbol_tables_are_checked_against_the_lang_directory(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(kaldi_lattice, "BLOCK_BYTES", 100)
    command = "apply", *toy.write(""), "--posterior", "-o", "-"
    lattice = binary_lattice(True, False, symbols=["<eps>", "a", "b", "unused"])
    (tmp_path / "lat.txt").write_bytes(b"".join(b"%d" % n + lattice for n in range(400)))
    assert [line.word for line in cli(*command).ctm] == ["a"] * 400
    (tmp_path / "lat.txt").write_bytes(binary_lattice(True, False, symbols=["<eps>", "a", "x"]))
    cli(*command).fails_with("word 2 is x in its symbol table, but b")


def test_a_word_lasts_through_the_frames_that_follow_its_arc(cli):
    words = [1, 0, 0, 2, 0]
    arcs = "".join(f"{at} {at + 1} 7 {word} 0,0\n" for at, word in enumerate(words))
    ctm = cli("apply", *toy.write(f"utt\n{arcs}5\n\n"), "--posterior", "-o", "-").ctm
    assert [line[2:5] for line in ctm] == [(0, 0.03, "a"), (0.03, 0.02, "b")]


def test_an_absurd_count_in_a_header(cli, tmp_path):
    arguments = toy.write("")
    (tmp_path / "lat.txt").write_bytes(binary_lattice(True, False, states=2**40))
    cli("apply", *arguments, "--posterior", "-o", "-").fails_with("utterance utt", "states")


def test_standard_input(cli, monkeypatch):
    stream = io.TextIOWrapper(io.BufferedReader(io.BytesIO(archive_bytes())))
    monkeypatch.setattr(sys, "stdin", stream)
    assert cli("apply", "-", *POSTERIOR).ctm == cli("apply", DECODE, *POSTERIOR).ctm


@pytest.mark.parametrize("jobs", [1, 3])
def test_neither_blocks_nor_jobs_change_a_byte(cli, monkeypatch, model, jobs):
    command = "apply", DECODE, "--lang", LANG, "--model", model, "-o", "-"
    expected = cli(*command).out
    monkeypatch.setattr(kaldi_lattice, "BLOCK_BYTES", 5000)
    assert cli(*command, "--jobs", jobs).out == expected != ""


def test_text_as_people_edit_it(cli):
    clean = toy.paths((0.6, "a b"), (0.4, "c b"))
    edited = "\ufeff" + clean.rstrip("\n").replace(" ", " \t").replace("\n", " \r\n") + "\r\n"
    runs = [
        cli("apply", *toy.write(text), "--posterior", "-o", "-").ctm for text in (clean, edited)
    ]
    assert runs[0] == runs[1] != []


def test_a_file_name_is_never_a_command(cli, tmp_path):
    cli("apply", "touch ran |", *POSTERIOR).fails_with("does not exist")
    assert not (tmp_path / "ran").exists()
