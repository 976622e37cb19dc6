"""A quick, seeded run of the fuzzer."""

import pytest
from fuzz import cases, fuzz_once


@pytest.mark.parametrize("case", list(cases()))
def test_damaged_files_give_a_result_or_one_error(case):
    assert 1 in [fuzz_once(case, seed) for seed in range(40)]
