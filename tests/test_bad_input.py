"""Each fault gives one clear error, and leaves an earlier output as it was."""

import gzip
import signal
import subprocess
import sys
import time

import pytest
import toy
from support import DECODE, LANG, MDL, archive_bytes


@pytest.fixture
def refuses(cli, tmp_path):
    def check(command, *phrases):
        (tmp_path / "out").mkdir(exist_ok=True)
        (tmp_path / "out/result").write_text("earlier")
        cli(*command, "-o", "out/result").fails_with(*phrases)
        assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["earlier"]

    return check


APPLY = "apply", "example/exp/decode_test", "--lang", "example/lang"


@pytest.mark.parametrize(
    ("damage", "phrase"),
    [
        (lambda data: data[:-500], "cut short"),
        (lambda data: data[:9000] + bytes(50) + data[9050:], "lat.2.gz"),
        (lambda data: gzip.compress(gzip.decompress(data)[:-9]), "ends inside"),
        (lambda data: b"", "no utterances"),
        (lambda data: gzip.compress(b""), "no utterances"),
    ],
)
def test_a_damaged_archive(refuses, example, damage, phrase):
    archive = example / "exp/decode_test/lat.2.gz"
    archive.write_bytes(damage(archive.read_bytes()))
    refuses(APPLY, "lat.2.gz", phrase)


def test_a_missing_archive(refuses, example):
    (example / "exp/decode_test/lat.2.gz").unlink()
    refuses(APPLY, "lat.2.gz", "missing")


def test_a_failed_pipe(refuses):
    pipe = f"ark:(gunzip -c {DECODE}/lat.1.gz; exit 3) | cat |"
    refuses(("apply", pipe, "--lang", LANG, "--mdl", MDL), "status 3")


@pytest.mark.parametrize(("states", "phrase"), [(10, "transition-id"), (9000, "word-aligned")])
def test_a_wrong_acoustic_model(refuses, example, states, phrase):
    (example / "exp/final.mdl").write_text(
        "<TransitionModel> <Topology> <ForPhones> 1 2 3 </ForPhones> <State> <Transition> 0 "
        f"<Transition> 1 <State> </Topology> <Triples> {states} "
        + " ".join(f"{1 + state % 3} 0 0" for state in range(states))
        + " </Triples> <LogProbs>"
    )
    refuses(APPLY, phrase, "final.mdl")


@pytest.mark.parametrize(("size", "phrase"), [(0, "does not begin"), (3000, "cut short")])
def test_a_damaged_acoustic_model(refuses, example, size, phrase):
    (example / "exp/final.mdl").write_bytes(MDL.read_bytes()[:size])
    refuses(APPLY, "final.mdl", phrase)


def test_a_lang_directory_with_other_word_ids(refuses, example):
    lexicon = example / "lang/phones/align_lexicon.int"
    rows = [line.split() for line in lexicon.read_text().splitlines()]
    moved = (word[:2] + phones[2:] for word, phones in zip(rows, rows[7:], strict=False))
    lexicon.write_text("".join(" ".join(row) + "\n" for row in moved))
    refuses(APPLY, "lexicon", "--lang")


def test_a_larger_words_file_of_another_system(refuses, example):
    (example / "lang/words.txt").write_text("".join(f"w{i} {i}\n" for i in range(80_000)))
    refuses(APPLY, "words.txt", "80,000 words")


def test_references_that_match_nothing(refuses, example):
    refuses(("train", *APPLY[1:], "--data", "example/data/train"), "train/text", "none of its")


def test_a_flag_that_contradicts_the_model(refuses, example, model):
    refuses((*APPLY, "--model", model, "--lmwt=12"), "--lmwt", "trained with 10")


def test_a_chain_model_with_no_frame_shift(refuses, example):
    (example / "exp/frame_subsampling_factor").unlink()
    refuses(APPLY, "--frame-shift")


@pytest.mark.parametrize(
    ("damage", "phrase"),
    [
        (lambda data: b"", "empty"),
        (lambda data: data[:-100], "cut short"),
        (lambda data: data[:-100] + b"x" + data[-99:], "damaged"),
        (lambda data: data.replace(b"model 2 ", b"model 9 ", 1), "format 9"),
        (lambda data: archive_bytes(), "not a kaldi-cnerr-model"),
    ],
)
def test_a_damaged_or_newer_model(refuses, example, model, damage, phrase):
    (example / "model").write_bytes(damage(model.read_bytes()))
    refuses((*APPLY, "--model", "example/model"), "example/model", phrase)


@pytest.mark.parametrize(
    ("body", "phrase"),
    [
        ("0 1 1\n1 0 2\n1\n", "cycle"),
        ("0 1 1 nan,0,\n1\n", "nan"),
        ("0 1 99\n1\n", "word id 99"),
        ("0 1\n1\n", "not a lattice arc"),
        ("0 1 1 0,0,1_1", "ends inside"),
        ("0 1 1 0,0,1_1\n", "ends inside"),
        ("0 1 1\n1\n\nutt\n0 1 1\n1\n", "used before"),
    ],
)
def test_a_malformed_lattice(refuses, body, phrase):
    refuses(("apply", *toy.write("utt\n" + body), "--posterior"), "utterance utt", phrase)


def test_a_full_disk(cli):
    cli("apply", DECODE, "--lang", LANG, "-o", "/dev/full").fails_with("/dev/full", "space")


@pytest.mark.parametrize("signum", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_file_and_no_process(tmp_path, signum):
    pid_file, out = tmp_path / "pid", tmp_path / "out"
    pipe = f"ark:echo $$ > {pid_file}.new; mv {pid_file}.new {pid_file}; sleep 60 |"
    process = subprocess.Popen(
        [sys.executable, "-m", "kaldi_cnerr", "apply", pipe, "--lang", LANG, "-o", out / "ctm"],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signum, signal.SIG_DFL),
    )
    while not pid_file.exists() and process.poll() is None:
        time.sleep(0.02)
    time.sleep(0.1)
    process.send_signal(signum)
    # A surviving child would hold standard error open.
    assert b"Traceback" not in process.communicate(timeout=20)[1]
    assert (process.returncode, out.exists()) == (128 + signum, False)
