"""The recipe steps, through Kaldi's utils/ if KALDI_ROOT is set and through stand-ins if not."""

import gzip
import os
import re
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
import toy
from support import ROOT, Run, archive_bytes, parse_ctm, shell

import kaldi_cnerr

TEST = "data/test lang exp/decode_test"
DECODE = Path("exp/decode_test")
AT_10 = "--min-lmwt 10 --max-lmwt 10"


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


def add_stm():
    add_segments()
    texts = dict(line.split(" ", 1) for line in Path("data/test/text").read_text().splitlines())
    rows = [line.split() for line in Path("data/test/segments").read_text().splitlines()]
    rows.sort(key=lambda row: row[1])
    stm = "".join(f"{r} 1 {r} {start} {end} {texts[key]}\n" for key, r, start, end in rows)
    Path("data/test/stm").write_text(stm)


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
    add_stm()
    Path("data/test/stm").write_text(Path("data/test/stm").read_text().replace(" THE ", " THEE "))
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


@pytest.mark.parametrize("sides", [("ref", "hyp"), ("output",)])
def test_the_recipes_filters_are_honoured(step, sclite, model, sides):
    plain = best_wer(step(f"score_sclite.sh --model {model} {TEST}"))
    for side in sides:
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


def wait_for(is_done):
    deadline = time.monotonic() + 60
    while not is_done():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def paused(step):
    """A step at LM weight 15 whose queue holds it, after its jobs, until there is a file 'go'."""
    Path("slow").write_text('run.pl "$@"; touch paused; until [ -e go ]; do sleep 0.1; done\n')
    command = ["local/cnerr/get_ctm_conf.sh", "--cmd", "bash slow", "--min-lmwt", "15"]
    with subprocess.Popen([*command, "--max-lmwt", "15", *TEST.split()]) as process:
        try:
            wait_for(Path("paused").exists)
            yield process
        finally:
            Path("go").touch()


def test_a_second_step_waits_its_turn(paused, cli):
    command = f"local/cnerr/get_ctm_conf.sh {AT_10} {TEST}".split()
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as second:
        first_line = second.stderr.readline()
        Path("go").touch()
        assert "waiting" in first_line
        assert (paused.wait(), second.wait()) == (0, 0)
    for lmwt in 10, 15:
        options = "--lang=lang", "--posterior", "--beam=5", "--lmwt", lmwt, "-o", "-"
        assert (DECODE / f"score_{lmwt}/test.ctm").read_text() == cli("apply", DECODE, *options).out


def test_a_killed_step_blocks_nothing_though_its_queue_lives_on(paused, step):
    os.kill(paused.pid, signal.SIGKILL)
    paused.wait()
    assert "waiting" not in step(f"get_ctm_conf.sh {AT_10} {TEST}").err
    assert [path.name for path in DECODE.glob("score_*")] == ["score_10"]


def test_another_scorers_results_make_way_and_nothing_is_lost(step, model):
    step(f"get_ctm_conf.sh --min-lmwt 8 --max-lmwt 11 {TEST}")
    posteriors = (DECODE / "score_8/test.ctm").read_text()
    theirs = {"score_9/notes": "notes", "score_10/test.ctm": "Kaldi's", "score_11/test.ctm": "mine"}
    for name, text in theirs.items():
        (DECODE / name).write_text(text)
    run = step(f"get_ctm_conf.sh --model {model} {TEST}")
    assert {ctm.parent.name for ctm in DECODE.glob("score_*/test.ctm")} == {"score_10", "score_11"}
    assert "not this model's, in score_11\n" in run.err
    assert run.err.count("scoring with the model") == 1
    (aside,) = DECODE.glob("scoring/set_aside/*")
    assert (aside / "score_8/test.ctm").read_text() == posteriors
    assert (aside / "score_10/test.ctm").read_text() == "Kaldi's"
    assert (DECODE / "score_9/notes").read_text() == "notes"
    assert (DECODE / "score_11/test.ctm").read_text() == "mine"


def test_names_stay_text(step, sclite):
    add_stm()
    Path("data/test/glm").write_text(";;\n* copy_no_hit = 'T'\nTHEE => THE / [ ] __ [ ]\n")
    command = f"score_sclite.sh {AT_10} --word-ins-penalty 0.0"
    plain = step(f"{command} {TEST}")
    name = 'JOB "{lmwt}" $(touch ran);*'
    shutil.copytree("data/test", f"data/{name}")
    shutil.copytree("lang", "it's")
    assert best_wer(step(f"{command} 'data/{name}' \"it's\" {DECODE}")) == best_wer(plain)
    assert (DECODE / f"score_10_0.0/{name}.ctm.filt.sys").exists()
    assert not list(Path().rglob("ran"))


@pytest.mark.parametrize("name", ["my out", "a;b", "JOBS", "$(touch ran)", "a[1]", "a\\b"])
def test_a_directory_that_run_pl_cannot_log_to_is_refused(step, name):
    before = set(Path().iterdir())
    assert name in step(f"get_ctm_conf_fast.sh {TEST} '{name}'", 1).err
    assert set(Path().iterdir()) == before


def test_an_options_value_is_never_run(step):
    assert "--model $(touch ran)" in step(f"get_ctm_conf.sh --model '$(touch ran)' {TEST}", 1).err
    assert not Path("ran").exists()


@pytest.mark.parametrize("has_stm", [False, True])
def test_sclite_treats_case_as_score_does(step, sclite, has_stm):
    """Capitals become letters, as in Buckwalter, and one reference word is in the wrong case."""
    for path in Path("lang/words.txt"), Path("data/test/text"):
        first = int(path.name == "text")
        rows = [line.split() for line in path.read_text().splitlines()]
        lines = (row[:first] + [w[0].lower() + w[1:] for w in row[first:]] for row in rows)
        text = "".join(" ".join(line) + "\n" for line in lines)
        path.write_text(text.replace(" tHE ", " the "))
    if has_stm:
        add_stm()
    run = step(f"score_sclite.sh {AT_10} --word-ins-penalty 0.0 {TEST}")
    references = "data/test/stm" if has_stm else "data/test/text"
    ours = kaldi_cnerr.score(DECODE / "score_10_0.0/test.ctm", references)
    assert best_wer(run)[0] == pytest.approx(ours.wer, abs=0.006)
    assert (ours.wer > 40) != has_stm  # Against an STM, both fold case.


@pytest.mark.parametrize(
    "command",
    [
        f"get_ctm_conf.sh {AT_10} --use-segments false {TEST}",
        f"get_ctm_conf_fast.sh {TEST} out",
        f"apply_calibration.sh {TEST} cal out",
        f"frame_weights.sh {TEST} out",
        f"train_calibration.sh --train-opts '--preset posterior' {TEST} out",
    ],
)
def test_each_step_has_help_and_names_utterances_with_no_lattice(step, model, command):
    name = command.split()[0]
    assert f"Usage: {name}" in step(f"{name} --stage 0 --help").out
    Path("cal").mkdir()
    shutil.copy(model, "cal/calibration.mdl")
    for table in "utt2spk", "text":
        with open(f"data/test/{table}", "a") as stream:
            stream.write("zz-lost zz\n")
    assert step(command).err.count("zz-lost") == 1


@pytest.mark.parametrize("sweep", ["--lmwts=0,10", "--lmwts=nan", "--wips=0,1e9"])
def test_a_sweep_is_checked_as_single_values_are(step, cli, sweep):
    cli("part", DECODE, "--lang=lang", sweep, "-o", "part").fails_with("out of range")


def test_a_sweep_is_not_merged_into_one_file(step, cli):
    cli("part", DECODE, "--lang=lang", "--posterior", "--lmwts=9,10", "-o", "part")
    cli("merge", "part", "-o", "ctm").fails_with("{lmwt}")


def test_the_best_path_can_be_scored(step, cli, sclite):
    step(f"score_sclite.sh {AT_10} --word-ins-penalty 0.0 --decode-mbr false {TEST}")
    options = "--lang=lang", "--posterior", "--beam=5", "--lmwt=10", "--decode-mbr=false"
    expected = cli("apply", DECODE, *options, "-o", "-").out
    assert (DECODE / "score_10_0.0/test.ctm").read_text() == expected


def test_unigrams_for_word_feats(step):
    Path("words").write_text("<eps> 0\nA 1\nb 2\nC 3\n")
    arpa = "\\data\\\nngram 1=2\n\n\\1-grams:\n-1.5\ta\t-0.2\n-2 b\n\n\\end\\\n"
    Path("lm.gz").write_bytes(gzip.compress(arpa.encode()))
    step("parse_arpa_unigrams.py words lm.gz unigrams")
    assert Path("unigrams").read_text() == "<eps> 0 -99\nA 1 -1.5\nb 2 -2\nC 3 -99\n"
    Path("cased").write_text(arpa.replace("-2 b", "-2 b\n-3 B"))
    assert "A 1 -99\nb 2 -2\n" in step("parse_arpa_unigrams.py words cased -").out
    Path("cut").write_text(arpa.partition("\\end")[0])
    assert "cut: ends within" in step("parse_arpa_unigrams.py words cut -", 1).err
    Path("words").write_text("other 1\n")
    assert "none of the words" in step("parse_arpa_unigrams.py words lm.gz -", 1).err
