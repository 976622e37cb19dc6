"""The fields of SLF's lines, against Python's own reading of numbers."""

import random

import numpy as np
import pytest

from kaldi_cnerr.readers.htk_fields import Section


def test_numbers_are_read_to_the_bit_as_float_reads_them():
    rng = random.Random(0)
    written = ["-0", "-.5", "5.", "+1", "1E3", "1e-22", "1e-23", "-inf", "0.1" + "0" * 30]
    for _ in range(5000):
        number = rng.uniform(-1, 1) * 10 ** rng.randint(-25, 18)
        written.append(f"{number:.{rng.randint(0, 18)}{rng.choice('efg')}}")
    found = Section([f"J=0 a={text} v=1".encode() for text in written]).numbers("a")
    assert found.tobytes() == np.array(list(map(float, written))).tobytes()


@pytest.mark.parametrize("text", [b"-", b".", b"e-1", b"1e-", b"1.2.3", b"1x", b"1\0"])
def test_what_is_no_number_is_refused(text):
    with pytest.raises(ValueError, match="could not convert"):
        Section([b"J=0 a=" + text + b" v=1"]).numbers("a")


def test_each_line_gives_its_first_value_under_either_name():
    lines = Section([b"J=0\tacoustic=1 a=2\nJ=1 aa=3", b"J=2 a= a=4"])
    assert lines.values("a") == [b"1", b"", b"4"]
    assert lines.numbers("a", 9.0).tolist() == [1, 9, 4]
