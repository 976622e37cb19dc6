"""The CTM that `apply` writes, and the settings that it finds."""

import itertools
import re
from pathlib import Path

import pytest
import toy
from support import DECODE, LANG

APPLY = "apply", "example/exp/decode_test", "--lang=example/lang", "--posterior", "-o", "-"


def test_lines_are_fixed_point_sorted_and_apart(cli, model):
    run = cli("apply", DECODE, "--lang", LANG, "--model", model, "-o", "-")
    for line in run.out.splitlines():
        assert re.fullmatch(r"\S+ 1 \d+\.\d{3} \d+\.\d{3} \S+ 0\.(?!0000)\d{4}", line)
    for line, after in itertools.pairwise(run.ctm):
        assert line.duration > 0
        assert (line.file, line.start + line.duration - 1e-9) <= (after.file, after.start)


def test_ids_sort_by_bytes(cli):
    lattices = "".join(toy.paths((1, "a"), key=key) for key in ("rec2", "rec10", "Rec3"))
    ctm = cli("apply", *toy.write(lattices), "--posterior", "-o", "-").ctm
    assert [line.file for line in ctm] == ["Rec3", "rec10", "rec2"]


@pytest.mark.parametrize(("shift", "times"), [(0.03, (3.0, 0.03)), (0.005, (0.5, 0.005))])
def test_frames_become_seconds(cli, shift, times):
    lattice = "utt\n" + toy.arc(0, 1, "<eps>", frames=100) + toy.arc(1, 2, "a", frames=1) + "2\n"
    (line,) = cli(
        "apply", *toy.write(lattice), "--frame-shift", shift, "--posterior", "-o", "-"
    ).ctm
    assert (line.start, line.duration) == times


@pytest.mark.parametrize(("channels", "track"), [("", "rec 1"), ("rec call B\n", "call B")])
def test_segments_give_the_recordings_ids_and_times(cli, channels, track):
    Path("segments").write_text("late rec 10800.01 10801\nearly rec 2.5 3\n")
    if channels:
        Path("reco2file_and_channel").write_text(channels)
    lattices = toy.paths((1, "b"), key="late") + toy.paths((1, "a"), key="early")
    assert cli("apply", *toy.write(lattices), "--data=.", "--posterior", "-o", "-").out == (
        f"{track} 2.500 0.100 a 1.0000\n{track} 10800.010 0.100 b 1.0000\n"
    )


def test_overlapping_segments_give_words_their_true_times(cli):
    Path("segments").write_text("one rec 0 1\ntwo rec 0.05 1\n")
    lattices = toy.paths((1, "a b"), key="one") + toy.paths((1, "c"), key="two")
    ctm = cli("apply", *toy.write(lattices), "--data=.", "--posterior", "-o", "-").ctm
    assert [line[2:5] for line in ctm] == [(0, 0.1, "a"), (0.05, 0.1, "c"), (0.1, 0.1, "b")]


def test_noise_words_are_kept_unless_dropped(cli):
    Path("phones").mkdir()
    Path("phones/silence.csl").write_text("1:2\n")
    Path("phones/align_lexicon.int").write_text("1 1 3\n2 2 2\n3 3 2 3\n")
    command = "apply", *toy.write(toy.paths((1, "a b c"))), "--posterior", "-o", "-"
    assert [line.word for line in cli(*command).ctm] == ["a", "b", "c"]
    assert [line.word for line in cli(*command, "--drop-noise").ctm] == ["a", "c"]


def test_settings_come_from_the_flag_then_the_scoring(cli, example):
    decode = example / "exp/decode_test"
    for name, wer in ("wer_9_0.0", "31.0"), ("wer_13_0.5", "9.5"):
        (decode / name).write_text(f"compute-wer --text\n%WER {wer} [ 1 / 2 ]\n")
    found = cli(*APPLY)
    assert "lmwt 13, wip 0.5 (wer_13_0.5)" in found.err
    (decode / "scoring_kaldi/wer_details").mkdir(parents=True)
    (decode / "scoring_kaldi/wer_details/lmwt").write_text("7\n")
    assert "lmwt 7" in cli(*APPLY).err
    assert cli(*APPLY, "--lmwt=13", "--wip=0.5").ctm == found.ctm != cli(*APPLY).ctm


def test_the_frame_shift_can_come_from_chain2_or_from_durations(cli, example):
    expected = cli(*APPLY).ctm
    (example / "exp/frame_subsampling_factor").unlink()
    ends = {line.file: line.start + line.duration for line in expected}
    Path("utt2dur").write_text("".join(f"{key} {end + 0.1}\n" for key, end in ends.items()))
    assert cli(*APPLY, "--data=.").ctm == expected
    (example / "exp/init").mkdir()
    (example / "exp/init/info.txt").write_text("frame_subsampling_factor 3\nlangs default\n")
    assert cli(*APPLY).ctm == expected


def test_archives_of_an_earlier_decode_are_named_and_not_read(cli, example):
    (example / "exp/decode_test/num_jobs").write_text("1\n")
    run = cli(*APPLY)
    assert "not read: lat.2.gz" in run.err
    assert run.ctm == cli("apply", DECODE / "lat.1.gz", *APPLY[2:]).ctm
