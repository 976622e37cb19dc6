"""The recipe steps, through Kaldi's utils/ if KALDI_ROOT is set and through stand-ins if not."""

import gzip
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import toy
from support import ROOT, Run, archive_bytes, parse_ctm, shell

import kaldi_cnerr

TEST = "data/test lang exp/decode_test"


@pytest.fixture
def step(cli, example, monkeypatch):
    monkeypatch.chdir(example)
    root = os.environ.get("KALDI_ROOT")
    Path("utils").symlink_to(f"{root}/egs/wsj/s5/utils" if root else ROOT / "recipes/example/utils")
    Path("path.sh").write_text("export PATH=$PWD/utils:$PATH\n")
    assert cli("install-steps", ".").status == 0

    def run(command, status=0):
        done = subprocess.run(f"local/cnerr/{command}", shell=True, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return Run(done.returncode, done.stdout, done.stderr)

    return run


def add_segments():
    keys = [line.split()[0] for line in Path("data/test/text").read_text().splitlines()]
    rows = (
        f"{key} rec{i % 3} {20.005 * i:.3f} {20.005 * i + 15:.3f}\n" for i, key in enumerate(keys)
    )
    Path("data/test/segments").write_text("".join(rows))


def as_one_job(decode):
    joined = archive_bytes(Path(decode))
    Path(decode, "lat.1.gz").write_bytes(gzip.compress(joined, 1))
    Path(decode, "num_jobs").write_text("1\n")


@pytest.mark.parametrize("use_segments", ["true", "false"])
def test_a_sweep_gives_what_apply_gives_at_each_weight(step, cli, use_segments):
    add_segments()
    step(f"get_ctm_conf.sh --min-lmwt 9 --max-lmwt 11 --use-segments {use_segments} {TEST}")
    options = ["--lang=lang", "--posterior", "--beam=5", "-o", "-"]
    options += ["--data=data/test"] * (use_segments == "true")
    for lmwt in 9, 10, 11:
        expected = cli("apply", "exp/decode_test", "--lmwt", lmwt, *options).out
        assert Path(f"exp/decode_test/score_{lmwt}/test.ctm").read_text() == expected != ""


def test_a_model_replaces_the_sweep_and_the_defaults(step, cli, model):
    step(f"get_ctm_conf.sh --model {model} {TEST}")
    step(f"get_ctm_conf_fast.sh --model {model} {TEST} out")
    (ctm,) = Path().glob("exp/decode_test/score_*/test.ctm")
    expected = cli("apply", "exp/decode_test", "--lang=lang", "--model", model, "-o", "-").out
    assert ctm.parent.name == "score_10"
    assert ctm.read_text() == Path("out/ctm").read_text() == expected
    assert (
        "trained with 10"
        in step(f"get_ctm_conf_fast.sh --model {model} --lmwt 9 {TEST} out", 1).err
    )


def test_calibration_does_not_depend_on_the_number_of_jobs(step, model):
    add_segments()
    for name in "two", "one":
        step(f"train_calibration.sh --lmwt 10 data/train lang exp/decode_train cal_{name}")
        run = step(f"apply_calibration.sh {TEST} cal_{name} {name}")
        as_one_job("exp/decode_train")
        as_one_job("exp/decode_test")
    assert "not reading lat.2.gz" in run.err
    assert Path("cal_one/lmwt").read_text() == "10\n"
    assert Path("cal_one/calibration.mdl").read_bytes() == model.read_bytes()
    for name in "ctm", "ctm_calibrated":
        assert Path("one", name).read_text() == Path("two", name).read_text()
    raw, calibrated = kaldi_cnerr.compare(["one/ctm", "one/ctm_calibrated"], "data/test/text")
    assert raw.wer == calibrated.wer and raw.nce < 0 < calibrated.nce


def test_word_feats_give_columns_and_targets(step, model):
    """The extra column is a cheat: whether the word is in any test reference."""
    said = set(
        Path("data/test/text").read_text().split() + Path("data/train/text").read_text().split()
    )
    rows = (line.split() for line in Path("lang/words.txt").read_text().splitlines())
    lines = (f"{w} {i} {int(w != 'THE')} {len(w)} {int(w in said)}\n" for w, i in rows)
    Path("feats").write_text("".join(lines))
    step("train_calibration.sh --lmwt 10 data/train lang feats exp/decode_train cal")
    step(f"apply_calibration.sh {TEST} cal out")
    trained, plain = map(kaldi_cnerr.load_model, ("cal/calibration.mdl", model))
    assert trained.training["words"] < plain.training["words"] - 100
    assert kaldi_cnerr.score("out/ctm_calibrated", "data/test/text").nce > 0.4


def test_stages_resume_but_never_from_stale_parts(step):
    command = f"get_ctm_conf_fast.sh {{}} {TEST} out"
    assert "--stage 0" in step(command.format("--stage 1"), 1).err
    step(command.format(""))
    expected = Path("out/ctm").read_text()
    Path("out/ctm").unlink()
    shutil.rmtree("out/log")
    step(command.format("--stage 1"))
    assert Path("out/ctm").read_text() == expected and not Path("out/log").exists()
    assert "--stage 0" in step(command.format("--stage 1 --lmwt 9"), 1).err

    Path("exp/decode_test/lat.2.gz").write_bytes(b"")
    assert "--stage 0" in step(command.format("--stage 1"), 1).err
    assert "lat.2.gz: holds no utterances" in step(command.format(""), 1).err
    assert "--stage 0" in step(command.format("--stage 1"), 1).err
    assert Path("out/ctm").read_text() == expected


def best_wer(run):
    wer, words, nce = re.search(r"%WER (\S+) \[ \d+ / (\d+).*NCE (\S+)", run.out).groups()
    return float(wer), int(words), float(nce)


def test_sclite_sees_every_word_whatever_it_looks_like(step, sclite, model):
    looks = {"THE": "{THE", "A": "(A)", "TO": "@", "IS": "<IS>", "AND": "and", "IN": "AND"}
    looks |= {"OF": "OF-", "MY": ";;MY", "YOU": "/", "FOR": "IGNORE_TIME_SEGMENT_IN_SCORING"}
    for path in Path("lang/words.txt"), Path("data/test/text"):
        path.write_text(re.sub(r"\S+", lambda w: looks.get(w[0], w[0]), path.read_text()))
    run = step(f"score_sclite.sh --model {model} {TEST}")
    ours = kaldi_cnerr.score("exp/decode_test/score_10_0.0/test.ctm", "data/test/text")
    assert best_wer(run) == pytest.approx((ours.wer, ours.reference_words, ours.nce), abs=0.006)


def test_the_datas_stm_and_glm_are_used(step, sclite):
    add_segments()
    texts = dict(line.split(" ", 1) for line in Path("data/test/text").read_text().splitlines())
    rows = [line.split() for line in Path("data/test/segments").read_text().splitlines()]
    rows.sort(key=lambda row: row[1])
    stm = "".join(f"{r} 1 {r} {start} {end} {texts[key]}\n" for key, r, start, end in rows)
    Path("data/test/stm").write_text(stm.replace(" THE ", " THEE "))
    command = f"score_sclite.sh --min-lmwt 10 --max-lmwt 11 --word-ins-penalty 0.5 {TEST}"
    unmapped = best_wer(step(command))[0]
    Path("local/wer_ref_filter").write_text("#!/bin/sed -f\ns/ THEE / THE /g\n")
    Path("local/wer_ref_filter").chmod(0o755)
    assert best_wer(step(command))[0] < unmapped - 3
    Path("local/wer_ref_filter").unlink()
    Path("data/test/glm").write_text(";;\n* copy_no_hit = 'T'\nTHEE => THE / [ ] __ [ ]\n")
    assert best_wer(step(command))[0] < unmapped - 3
    assert Path("exp/decode_test/score_11_0.5/test.ctm.filt.sys").exists()


def test_rover_combines_two_of_our_ctms(step, sclite):
    add_segments()
    step(f"get_ctm_conf.sh --model built-in --min-lmwt 9 --max-lmwt 10 {TEST}")
    inputs = " ".join(f"-h exp/decode_test/score_{lmwt}/test.ctm ctm" for lmwt in (9, 10))
    shell(f"sctk rover {inputs} -o rover.ctm -m maxconf")
    combined = parse_ctm(re.sub(" +", " ", Path("rover.ctm").read_text()))
    assert len(combined) > 800


def test_installing_spares_edits(step, cli):
    script = Path("local/cnerr/get_ctm_conf.sh")
    original = script.read_text()
    assert cli("install-steps", ".").status == 0
    script.write_text(original + "# mine\n")
    cli("install-steps", ".").fails_with("get_ctm_conf.sh", "--force")
    assert script.read_text().endswith("# mine\n")
    cli("install-steps", ".", "--force")
    assert script.read_text() == original


def test_the_worked_recipe(sclite, tmp_path):
    assert best_wer(Run(0, shell(f"{ROOT}/recipes/example/run.sh {tmp_path}/new"), ""))[2] > 0.25


def test_the_recipes_filters_are_honoured(step, sclite, model):
    plain = best_wer(step(f"score_sclite.sh --model {model} {TEST}"))
    for side in "ref", "hyp":
        Path(f"local/wer_{side}_filter").write_text("#!/bin/sed -f\ns/ THE / /g\ns/ TO / T O /g\n")
        Path(f"local/wer_{side}_filter").chmod(0o755)
    assert best_wer(step(f"score_sclite.sh --model {model} {TEST}"))[1] < plain[1]
    words = {
        line.word for line in parse_ctm(Path("exp/decode_test/score_10_0.0/test.ctm").read_text())
    }
    assert words & {"THE", "TO", "T", "O"} == {"T", "O"}
    step("train_calibration.sh --lmwt 10 data/train lang exp/decode_train cal")
    counts = [
        kaldi_cnerr.load_model(path).training["words"] for path in ("cal/calibration.mdl", model)
    ]
    assert counts[0] < counts[1] - 100


def test_sclite_accepts_our_order_in_any_locale(sclite, cli):
    keys = "rec2", "rec10", "Rec3"
    arguments = toy.write("".join(toy.paths((1, "a"), key=key) for key in keys))
    cli("apply", *arguments, "-o", "ctm")
    Path("stm").write_text("".join(f"{key} 1 {key} 0 9 a\n" for key in sorted(keys)))
    report = shell("LC_ALL=en_US.UTF-8 sctk sclite -r stm stm -h ctm ctm -o rsum stdout")
    assert re.search(r"Sum +\| +3 +3 +\| +3 ", report)


def test_kaldi_reads_a_weight_for_every_frame(step, kaldi, model):
    step(f"frame_weights.sh --model {model} data/test exp/decode_test out")
    vectors = shell("copy-vector scp:out/weights.scp ark,t:-")
    paths = shell(
        "lattice-best-path 'ark:gunzip -c exp/decode_test/lat.*.gz|' ark:/dev/null ark,t:-"
    )
    weights, frames = (
        {row[0]: row[1:] for row in map(str.split, re.sub(r"[][]", "", text).splitlines())}
        for text in (vectors, paths)
    )
    assert {key: len(row) for key, row in weights.items()} == {k: len(r) for k, r in frames.items()}
    assert all(0 <= float(weight) <= 1 for row in weights.values() for weight in row)
