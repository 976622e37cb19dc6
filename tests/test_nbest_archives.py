import math
import random
from pathlib import Path

import pytest
from fuzz import TOY, fuzz_once
from support import jsonl
from test_alignment import LEXICON, MODEL, WORDS

from kaldi_cnerr.readers import formats, kaldi_lattice

A, AB, B = 2, 3, 4
SOUNDS = {A: "4_3", AB: "4_6", B: "6_5"}
FILES = {"final.mdl": MODEL, "words.txt": WORDS, "phones/align_lexicon.int": LEXICON}


def path(key, words, cost=0.0):
    arcs = [f"{at} {at + 1} {word} 0,0,{SOUNDS[word]}\n" for at, word in enumerate(words)]
    return f"{key}\n{''.join(arcs)}{len(words)} {cost},0,\n\n"


ALIKE = path("u-1", [A, B, A, B, A]) + path("u-2", [A, B, A, B, B], math.log(3))
UNLIKE = path("u-1", [A]) + path("u-2", [B], math.log(3))


@pytest.fixture
def apply(cli):
    Path("phones").mkdir()
    for name, text in FILES.items():
        Path(name).write_text(text)

    def run(archive, utterances=None):
        Path("in").write_text(archive)
        options = ["--lang=.", "--frame-shift=0.03", "--posterior", "--format=jsonl", "-o-"]
        if utterances:
            Path("utt2spk").write_text("".join(f"{key} s\n" for key in utterances))
            options.append("--data=.")
        return cli("apply", "in", *options)

    return run


def ids(run):
    return [utterance["utterance"] for utterance in jsonl(run)]


@pytest.mark.parametrize(("archive", "utterances"), [(ALIKE, None), (UNLIKE, ["u"])])
def test_rival_paths_share_their_probability(apply, archive, utterances):
    (utterance,) = jsonl(apply(archive, utterances))
    word = utterance["words"][-1]
    assert (utterance["utterance"], word["word"], word["rivals"][0]["word"]) == ("u", "a", "b")
    assert word["posterior"] == pytest.approx(0.75, abs=1e-3)


@pytest.mark.parametrize(
    ("archive", "utterances"),
    [
        (ALIKE, ["u-1", "u-2"]),
        (ALIKE, ["u", "u-1", "u-2"]),
        (path("u-1", [A, B, A]) + path("u-2", [A, B, A, B], 1), None),
        (path("u-1", [A], 5) + path("u-2", [B]), None),
        (path("u-1", [A]) + "u-2\n0 1 2 1,0,4_3\n0 1 4 2,0,6_5\n1\n\n", None),
    ],
)
def test_true_utterances_are_not_merged(apply, archive, utterances):
    assert ids(apply(archive, utterances)) == ["u-1", "u-2"]


def test_doubt_is_refused(apply):
    apply(UNLIKE).fails_with("u-1 and u-2 may be two utterances", "--data")


def test_a_list_of_unequal_paths_is_refused(apply):
    apply(path("u-1", [A]) + path("u-2", [A, B]), ["u"]).fails_with("u-2", "not as long")


def test_lists_of_one_take_the_ids_of_the_data(apply):
    archive = path("u-1", [A]) + path("v-1", [B])
    assert ids(apply(archive)) == ["u-1", "v-1"]
    assert ids(apply(archive, ["u", "v"])) == ["u", "v"]


@pytest.mark.parametrize("size", [40, 300, 1000])
def test_blocks_and_sorting_change_nothing(apply, monkeypatch, size):
    rng, entries = random.Random(0), []
    for number, count in enumerate([1, 1, 1, 12, 1, 3, 8, 1]):
        words = [rng.choice([A, B]) for _ in range(15)]
        for rank in range(1, count + 1):
            own = [AB if at == rank else word for at, word in enumerate(words)]
            entries.append(path(f"u{number}-{rank}", own, rank / 2))
    whole = jsonl(apply("".join(entries)))
    assert [each["utterance"] for each in whole] == [f"u{number}" for number in range(8)]
    monkeypatch.setattr(formats, "_HEAD_BYTES", size)
    monkeypatch.setattr(kaldi_lattice, "BLOCK_BYTES", size)
    assert jsonl(apply("".join(entries))) == whole
    assert ids(apply("".join(sorted(entries)))) == [each["utterance"] for each in whole]


@pytest.mark.parametrize("data", [{}, {"utt2spk": b"u s\nv s\n"}])
def test_damage_gives_a_result_or_one_error(data):
    files = {name: text.encode() for name, text in FILES.items()} | data
    files["in"] = (ALIKE + path("v-1", [B])).encode()
    assert {fuzz_once((TOY, files, ["in"]), seed) for seed in range(60)} == {0, 1}
