"""Which utterance a CTM's word belongs to: for `score`, for input, and for a second opinion."""

import random
from pathlib import Path

import pytest

import kaldi_cnerr
from kaldi_cnerr import InputError
from kaldi_cnerr.features.opinion.ctm_opinion import CtmOpinion
from kaldi_cnerr.kaldi.data_dir import DataDir
from kaldi_cnerr.readers.ctm import read_ctm


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(**files):
    for name, lines in files.items():
        Path(name).write_text(lines.replace("; ", "\n") + "\n")


def applied(**how):
    return kaldi_cnerr.apply("ctm", posterior=True, **how)


def texts():
    return {each.id: " ".join(word.text for word in each.words) for each in applied(data=".")}


def written(**how):
    applied(**how).write_ctm("out")
    rows = (line.split() for line in Path("out").read_text().splitlines())
    return [(row[1], float(row[2]), float(row[3]), row[4]) for row in rows]


@pytest.mark.parametrize(
    ("segments", "names", "first", "second"),
    [
        ("u r 0 1; v r 1 2", "", "r A 0.1 0.3", "r A 0.75 0.5"),
        ("u r 0 1; v r 2 3", "", "r 1 0.1 0.3", "r 1 1.7 0.4"),
        ("u r 0 1; v r 1 2", "r f A", "f a 0.1 0.3", "f 1 1.1 0.3"),
        ("u r 0 1; v r 1 2", "r f B", "r 1 0.1 0.3", "r 1 1.1 0.3"),
        ("u r 5 6; v r 7 8", "", "u 1 0.1 0.3", "v 1 0.1 0.3"),
        ("u u 5 6; v v 7 8", "", "u 1 0.1 0.3", "v 1 0.1 0.3"),
        ("u u 5 6; v v 7 8", "", "u 1 5.1 0.3", "v 1 7.1 0.3"),
        ("u r 0 1 0; v r 0 1 1", "", "r A 0.1 0.3", "r B 0.1 0.3"),
        ("u r 0 1 0; v r 0 1 1", "", "r 0 0.1 0.3", "r 1 0.1 0.3"),
        ("u r 0 1 0; v r 0 1 1", "r f A", "f 1 0.1 0.3", "f 2 0.1 0.3"),
    ],
)
def test_all_three_agree(segments, names, first, second):
    write(segments=segments, reco2file_and_channel=names, text="u a; v b")
    write(ctm=f"{first} a 0.9; {second} b 0.9")
    assert kaldi_cnerr.score("ctm", data=".").wer == 0
    assert texts() == {"u": "a", "v": "b"}
    opinion = CtmOpinion(read_ctm("ctm"), DataDir("."), None)
    assert [opinion.witness([key]).words for key in "uv"] == [["a"], ["b"]]


def test_the_other_side_of_a_call_is_not_this_one():
    write(segments="u r 0 1", reco2file_and_channel="r r A", text="u a")
    write(ctm="r A 0.1 0.3 a 0.9; r B 0.1 0.3 b 0.9")
    assert kaldi_cnerr.score("ctm", data=".").wer == 0
    with pytest.raises(InputError, match="channel B"):
        texts()


@pytest.mark.parametrize(
    ("recording", "names", "channels"),
    [("r", "", "12"), ("r", "r f A", "AB"), ("s", "r f B; s g A", "BA")],
)
def test_the_fifth_column_of_segments_is_the_channel(recording, names, channels):
    write(segments=f"u r 0 1 0; v {recording} 0 1 1", reco2file_and_channel=names)
    write(ctm="u 1 0.1 0.5 a 0.9; v 1 0.2 0.5 b 0.9")
    assert written(data=".") == [(channels[0], 0.1, 0.5, "a"), (channels[1], 0.2, 0.5, "b")]


def test_chunks_that_overlap_each_get_their_copy():
    write(segments="u r 0 3; v r 2 5", text="u a b c; v b c d")
    write(ctm="u 1 1 .4 a 1; u 1 2.1 .3 b 1; u 1 2.5 .4 c 1; v 1 .1 .3 b 1; v 1 .5 .4 c 1")
    assert [row[1] for row in written(data=".")] == [1, 2.1, 2.1, 2.5, 2.5]
    found = kaldi_cnerr.score("out", data=".")
    assert (found.correct, found.deleted, found.inserted) == (5, 1, 0)


@pytest.mark.parametrize("seed", range(4))
def test_a_meeting_scores_as_its_utterances_do(seed):
    rng, tables, start = random.Random(seed), {"segments": [], "text": [], "ctm": []}, 0
    for key in range(40):
        said, time = rng.choices("abcdefghijklmnop", k=rng.randint(1, 12)), rng.randrange(30)
        for word in said:
            length, heard = rng.randint(10, 60), word if rng.random() < 0.8 else "x"
            tables["ctm"].append(f"u{key} 1 {time / 100} {length / 100} {heard} 0.5")
            time += length + rng.choice([0, 0, 0, 15])
        tables["text"].append(f"u{key} {' '.join(said)}")
        tables["segments"].append(f"u{key} r {start / 100} {(start + time) / 100}")
        start += rng.randrange(time)
    write(**{name: "; ".join(lines) for name, lines in tables.items()})
    written(data=".")
    apart, together = (kaldi_cnerr.score(ctm, data=".").wer for ctm in ("ctm", "out"))
    assert together == pytest.approx(apart, abs=1.5)


def test_with_no_references_continuity_tells_speakers_apart():
    write(segments="u r 0 3; v r 1 4")
    write(ctm="r 1 .5 .9 a 1; r 1 1.2 .6 x 1; r 1 1.4 .7 b 1; r 1 1.8 1.4 y 1; r 1 2.1 .5 c 1")
    assert texts() == {"u": "a b c", "v": "x y"}


def test_a_crowd_is_refused():
    write(segments="; ".join(f"u{key} r 0 3" for key in range(21)), ctm="r 1 1 1 a 1")
    with pytest.raises(InputError, match="over 20 segments overlap"):
        texts()


def test_one_best_words_keep_their_times_and_marks_are_no_words():
    write(ctm="u 1 0 .1 <s>; u 1 .1 2 a .9; u 1 .5 .2 b .8; u 1 2.1 .2 <sil> -1")
    assert written() == [("1", 0.1, 2, "a"), ("1", 0.5, 0.2, "b")]


def test_minus_one_is_no_confidence():
    write(ctm="u 1 0 1 a -1.00")
    with pytest.raises(InputError, match="no confidences to pass on"):
        applied()


def test_vosk_times_that_restart_are_refused():
    result = '{{"result": [{{"conf": 1, "start": {}, "end": 3, "word": "a"}}]}}'
    write(ctm=f"{result.format(2)}; {result.format(0)}")
    with pytest.raises(InputError, match="go back from 2 to 0 s"):
        applied()


def test_a_misspelt_mode_is_refused():
    write(ctm="u 1 0 1 a 1", text="u a")
    with pytest.raises(InputError, match="presnt"):
        kaldi_cnerr.score("ctm", "text", mode="presnt")
