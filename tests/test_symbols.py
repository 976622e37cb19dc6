"""Symbol tables however they are laid out, and the look-up of hashes."""

import random

import numpy as np
import pytest

from kaldi_cnerr import InputError
from kaldi_cnerr.core.hashing import find_symbols, index_symbols
from kaldi_cnerr.kaldi.symbol_table import MISSING, read_symbols


@pytest.mark.parametrize("layout", ["{} {}\n", "{}\t{}\r\n", " {}  {} \n\n"])
@pytest.mark.parametrize("seed", range(3))
def test_order_gaps_and_repeated_lines_change_no_spelling(tmp_path, seed, layout):
    rng = random.Random(seed)
    by_id = {0: "<eps>"} | {n: f"wörd{rng.random()}" for n in rng.sample(range(1, 300), 200)}
    lines = [layout.format(spelling, number) for number, spelling in by_id.items()]
    lines += rng.sample(lines, 5)
    rng.shuffle(lines)
    (tmp_path / "words.txt").write_bytes("".join(lines).encode())
    table = read_symbols(tmp_path / "words.txt")
    expected = [by_id.get(number, MISSING) for number in range(max(by_id) + 1)]
    assert table.spell(np.array([7, 0, 7])) == [expected[7], "<eps>", expected[7]]
    assert table.is_listed.tolist() == [spelling != MISSING for spelling in expected]
    assert (len(table), table.spellings) == (len(expected), expected)


def test_an_id_with_two_spellings_is_refused(tmp_path):
    (tmp_path / "words.txt").write_text("<eps> 0\na 1\nb 2\nab 1\n")
    with pytest.raises(InputError, match="line 4: id 1 is already that of a"):
        read_symbols(tmp_path / "words.txt")


@pytest.mark.parametrize("count", [0, 1, 2, 1000, 100_000])
@pytest.mark.parametrize("highest", [2000, 2**64 - 1])
def test_hashes_are_found_however_they_are_spread(count, highest):
    drawn = np.random.default_rng(count).integers(highest, size=count + 50, dtype=np.uint64)
    keys = np.unique(drawn[:count])
    queries = np.append(drawn[-1000:], np.array([0, 2**64 - 1], np.uint64))
    place = {key: index for index, key in enumerate(keys.tolist())}
    found = find_symbols(keys, index_symbols(keys), queries)
    assert found.tolist() == [place.get(query, -1) for query in queries.tolist()]
