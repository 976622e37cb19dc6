from pathlib import Path

import pytest
from fuzz import APPLY, fuzz_once
from support import jsonl

WORDS = "<eps> 0\nant 1\nbee 2\ncat 3\n"
# In each, "ant cat" is three times as likely as "bee cat".
FORMS = {
    "acceptor": "0 1 1 -1\n0 1 2 -2.098612\n1 2 3 0\n2 3 -1 0\n3\n",
    "indented": "\r\n  0 1 1 -1\r\n  0 1 2 -2.098612\r\n\r\n  1 2 3 0\r\n  2 3 -1 0\r\n  3",
    "transducer": "0 1 7 1 0\n0 2 8 2 0\n1 3 9 3 0\n2 4 9 3 0\n3 5 -1 -1 1.098612\n4 5 -1 0 0\n5\n",
    "ragged": "0 1 7 [ 1 3 ] -1\n0 1 8 [ 2 3 ] -2.098612\n1 2 0 [ ] 0\n2 3 -1 [ -1 ] 0\n3\n",
    "with tokens": "0 1 7 7 [ 1 3 ] 1.098612\n0 1 8 8 [ 2 3 ] 0\n1 2 -1 -1 [ ] 0\n2\n",
    "impossible": "0 1 3 -inf\n0 1 1 -1\n0 1 2 -2.098612\n1 2 3 0\n2 3 -1 0\n3\n",
}


@pytest.fixture
def apply(cli):
    Path("words.txt").write_text(WORDS)

    def run(text):
        Path("utt.txt").write_bytes(text.encode())
        return cli("apply", "utt.txt", "--lang=.", "--posterior", "--format=jsonl", "-o-")

    return run


@pytest.mark.parametrize("form", FORMS)
def test_scores_become_posteriors(apply, form):
    (utterance,) = jsonl(apply(FORMS[form]))
    words = utterance["words"]
    assert utterance["utterance"] == "utt"
    assert [(word["word"], word["start"]) for word in words] == [("ant", None), ("cat", None)]
    assert [word["posterior"] for word in words] == pytest.approx([0.75, 1], abs=1e-3)


@pytest.mark.parametrize(
    ("text", "phrase"),
    [
        ("0 1 1 0.5\n1 2 -1 0\n", "does not end"),
        ("0 1 1 0.5\n1\n", "OpenFst"),
        ("0 1 1 0.5\n0 2 1 0\n1 2 -1 0\n2\n", "line 2: the label must be -1"),
        ("0 1 9 0.5\n1 2 -1 0\n2\n", "word id 9"),
        ("0 1 2 1\n1 2 -1 -1\n2\n", "no scores"),
        ("0 1 2 1 0.5\n1 2 -1 0\n2\n", "line 2: has not as many labels"),
        ("0 1 2 [ 1 ] 0.5\n1 2 -1 [ ] 4 0\n2\n", "brackets"),
        ("0 0 1 0.5\n0 1 -1 0\n1\n", "cycle"),
    ],
)
def test_faults_are_named(apply, text, phrase):
    apply(text).fails_with(phrase)


@pytest.mark.parametrize("form", ["acceptor", "transducer", "with tokens"])
def test_damage_gives_a_result_or_one_error(form):
    case = [*APPLY, "--lang=."], {"in": FORMS[form].encode(), "words.txt": WORDS.encode()}, ["in"]
    assert {fuzz_once(case, seed) for seed in range(60)} == {0, 1}
