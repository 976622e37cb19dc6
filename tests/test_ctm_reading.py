"""A CTM is read in pieces, which must show in nothing but the memory that it takes."""

import tracemalloc

import numpy as np
import pytest

from kaldi_cnerr import InputError
from kaldi_cnerr.readers import ctm as reader
from kaldi_cnerr.readers.ctm import parse_ctm


@pytest.fixture(params=[0, 13, 14, 40, 1000])
def pieces(request, monkeypatch):
    monkeypatch.setattr(reader, "_BYTES_AT_ONCE", request.param)


@pytest.mark.parametrize("end", [b"\n", b"\r\n", b"\r"])
def test_ids_and_lines_carry_across_pieces(pieces, end):
    lines = b"r A 1 2 a 0.5|;; note||s A 3 4 b NA|r A * * <ALT>|r B 5 6 a -1|s A 7 8 b 1"
    ctm = parse_ctm(lines.replace(b"|", end), "ctm")
    assert ctm.tracks == [("r", "A"), ("s", "A"), ("r", "B")]
    assert ctm.vocabulary == ["a", "b", "<ALT>"]
    assert ctm.track.tolist() == [0, 1, 0, 2, 1]
    assert ctm.word.tolist() == [0, 1, 2, 0, 1]
    assert ctm.line.tolist() == [1, 4, 5, 6, 7]
    np.testing.assert_array_equal(ctm.start, [1, 3, np.nan, 5, 7])
    np.testing.assert_array_equal(ctm.duration, [2, 4, np.nan, 6, 8])
    np.testing.assert_array_equal(ctm.confidence, [0.5, np.nan, np.nan, np.nan, 1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (b"r A x 2 a 0.5\nr A 1 2\n", "line 2: found 4 fields"),
        (b"r A 1 x a 0.5\nr A y 2 a 0.5\nr A z 2 a 0.5\n", "line 2: the start is 'y'"),
        (b"r A 1 2 a nan\nr A 1 2 a sure\n", "line 2: the confidence is 'sure'"),
    ],
)
def test_the_same_fault_is_named_wherever_pieces_end(pieces, text, message):
    with pytest.raises(InputError, match=message):
        parse_ctm(text, "ctm")


def test_nan_and_na_both_mean_no_confidence(pieces):
    ctm = reader.parse_ctm(b"r A 1 2 a nan\nr A 1 2 a NA\nr A 1 2 a 0.5\n", "ctm")
    assert np.isnan(ctm.confidence).tolist() == [True, True, False]


def test_reading_takes_little_more_than_the_columns():
    words = 100_000
    text = b"recording 1 10.25 0.50 word 0.9876\n" * words
    tracemalloc.start()
    try:
        ctm = parse_ctm(text, "ctm")
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert len(ctm.word) == words
    assert peak < 150 * words
