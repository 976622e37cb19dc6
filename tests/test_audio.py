"""`--audio-model` from end to end, with a tiny random model whose babble is the reference."""

import gzip
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from sounds import write_decode, write_table, write_tiny_ctc
from support import EXAMPLE, LANG, ROOT, archive_bytes, shell

from kaldi_cnerr.corpus.corpus import Corpus
from kaldi_cnerr.features.audio.cache import Cache
from kaldi_cnerr.features.audio.ctc_alignment import FreePath
from kaldi_cnerr.features.audio.ctc_alphabet import Alphabet
from kaldi_cnerr.features.audio.ctc_network import CtcNetwork
from kaldi_cnerr.features.audio.listener import find_pretrained
from kaldi_cnerr.features.audio.same_audio import SameAudio
from kaldi_cnerr.kaldi.data_dir import DataDir
from kaldi_cnerr.kaldi.waveforms import Waveforms
from kaldi_cnerr.readers.kaldi_lattice import FST_MAGIC

SECONDS = {f"u{i:02}": 3 for i in range(24)}
APPLY = "apply", "decode.ctm", "--data=data", "--model=model", "-o", "-"


@pytest.fixture(scope="module")
def tiny(extra, tmp_path_factory):
    for module in "torch", "transformers", "soundfile":
        extra(module)
    return write_tiny_ctc(tmp_path_factory.mktemp("tiny"))


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))


def write_noise(seconds, seed=0):
    """A data directory, and its excerpts."""
    import soundfile

    rng = np.random.default_rng(seed)
    for key, length in seconds.items():
        soundfile.write(f"{key}.wav", rng.uniform(-0.5, 0.5, round(16_000 * length)), 16_000)
    write_table("data/wav.scp", {key: f"{key}.wav" for key in seconds})
    return list(map(Waveforms(DataDir("data"), False).excerpt, seconds))


def heard_by(folder, excerpts):
    network = CtcNetwork(find_pretrained(str(folder)), Cache(None))
    return network.emissions(excerpts, lambda _: None)


@pytest.fixture
def train(cli, tiny):
    """Every fifth word of the decode is wrong."""
    shutil.copytree(tiny, "ears")
    alphabet = Alphabet(find_pretrained("ears"))
    heard = dict(zip(SECONDS, heard_by("ears", write_noise(SECONDS)), strict=True))
    said = {key: FreePath.of(each, alphabet).words for key, each in heard.items()}
    write_table("data/text", {key: " ".join(words) for key, words in said.items()})
    rng = np.random.default_rng(0)
    decoded = {key: [w if rng.random() < 0.8 else "QQ" for w in said[key]] for key in said}
    write_decode("decode.ctm", decoded, SECONDS)
    return lambda *more: cli("train", "decode.ctm", "--data=data", "-o", "model", *more)


def test_a_full_cache_needs_no_torch_and_changes_nothing(train, cli):
    assert train("--audio-model=ears").status == 0
    unaided = cli(*APPLY, "--audio-cache=off")
    assert all((line.confidence < 0.5) == (line.word == "QQ") for line in unaided.ctm)
    code = "import sys; sys.modules['torch'] = None; from kaldi_cnerr.cli.main import run; run()"
    cached = subprocess.run([sys.executable, "-c", code, *APPLY], capture_output=True, text=True)
    assert cached.stdout == unaided.out, cached.stderr


def test_the_cache_can_be_moved_or_turned_off(train, cli):
    train("--audio-model=ears", "--audio-cache=off")
    cli(*APPLY, "--audio-cache=elsewhere")
    assert not Path("home").exists()
    assert len(list(Path("elsewhere").glob("*/*"))) == len(SECONDS)


def test_models_are_known_by_their_contents(train, cli):
    shutil.copytree("ears", "twin")
    train("--audio-model=ears", "--audio-model=twin").fails_with("twice")
    Path("twin/tokenizer_config.json").write_text("{}")
    assert train("--audio-model=ears", "--audio-model=twin").status == 0
    assert {"ctc", "ctc2"} <= set(re.findall(r"audio\.(ctc2?)_", cli("info", "model").out))
    expected = cli(*APPLY).ctm
    Path("twin").rename("moved")
    cli(*APPLY).fails_with("twin", "no longer there", "--audio-model")
    assert cli(*APPLY, "--audio-model=moved").ctm == expected
    write_tiny_ctc("other", seed=1)
    cli(*APPLY, "--audio-model=other").fails_with("other", "not what the model was trained with")
    write_tiny_ctc("ears", seed=1)
    cli(*APPLY, "--audio-model=moved").fails_with("ears", "has changed")


def test_audio_that_is_not_the_decodes(train, cli):
    train("--audio-model=ears")
    cli("apply", "decode.ctm", "--model=model", "-o", "-").fails_with("wav.scp", "--data")
    write_noise(SECONDS, seed=1)
    cli(*APPLY[:-1], "out").fails_with("agrees with only", "wav.scp")
    write_noise(SECONDS | {"u03": 2})
    cli(*APPLY[:-1], "out").fails_with("u03.wav", "2.00 s of audio")
    write_noise(SECONDS | {"u03": 4})
    write_table("data/utt2dur", SECONDS)
    cli(*APPLY[:-1], "out").fails_with("u03.wav", "4.00 s of audio")
    Path("data/wav.scp").unlink()
    cli(*APPLY[:-1], "out").fails_with("wav.scp")
    assert not Path("out").exists()


def test_one_wrong_recording_among_right_ones(train, cli):
    train("--audio-model=ears")
    write_noise(SECONDS | {"long": 10})
    with open("decode.ctm", "a") as ctm:
        ctm.writelines(f"long 1 {i / 10} 0.1 WORD 0.8\n" for i in range(100))
    cli(*APPLY[:-1], "out").fails_with("long.wav", "only 0 of 100")


def test_a_brief_utterance_in_which_nothing_is_heard_is_sound(tmp_path):
    write_decode("decode.ctm", {"u": ["UH", "HUH"]}, {"u": 1})
    (networks,) = Corpus("decode.ctm").networks()
    check = SameAudio("ears", tmp_path, {"u": "u.wav"})
    check.note(networks, np.array([0]), np.array([False, False]))
    assert check.conclude(0.7) == 0


def test_what_is_no_listener(train):
    train("--audio-model=data").fails_with("config.json")
    train("--audio-model=ears", "--audio-language=en").fails_with("Whisper")
    config = json.loads(Path("ears/config.json").read_text())
    Path("ears/config.json").write_text(json.dumps(config | {"num_hidden_layers": 2}))
    train("--audio-model=ears").fails_with("lacks")
    Path("ears/model.safetensors").write_text("damaged")
    train("--audio-model=ears").fails_with("cannot be loaded")
    Path("ears/config.json").write_text(json.dumps(config | {"architectures": ["Wav2Vec2Model"]}))
    train("--audio-model=ears").fails_with("neither Whisper nor")


def test_windows_lose_and_repeat_no_frame(tiny):
    lengths = [0.001, 28.8, 28.9, 52.8, 80]
    heard = heard_by(tiny, write_noise({f"u{i}": length for i, length in enumerate(lengths)}))
    expected = [(round(max(length, 0.1) * 16_000) - 400) // 320 + 1 for length in lengths]
    assert [len(each.log_probs) for each in heard] == expected


def test_a_padded_batch_hears_what_single_passes_do(tiny, monkeypatch):
    masked, excerpts = write_tiny_ctc("masked", masked=True), write_noise({"a": 1, "b": 2.5})
    alone = heard_by(masked, excerpts)
    monkeypatch.setattr(CtcNetwork, "_takes_batches", True)
    for one, other in zip(alone, heard_by(masked, excerpts), strict=True):
        assert np.allclose(one.log_probs, other.log_probs, atol=0.05)


def test_the_steps_listen_in_their_jobs_and_run_wav_commands(tiny, cli):
    """On too few words for the babble to be refused."""
    keys = [line.split()[0] for line in (EXAMPLE / "data/test/text").read_text().splitlines()]
    archive = archive_bytes()
    cuts = [archive.index(key.encode() + b" " + FST_MAGIC) for key in (keys[0], keys[4], keys[8])]
    shutil.copytree(EXAMPLE / "exp", "exp")
    for job in 1, 2:
        lattices = gzip.compress(archive[cuts[job - 1] : cuts[job]])
        Path(f"exp/decode_test/lat.{job}.gz").write_bytes(lattices)
    batches = Corpus("exp/decode_test", LANG).networks()
    seconds = {k: s for each in batches for k, s in zip(each.keys, each.duration, strict=True)}
    write_noise(seconds)
    write_table("data/wav.scp", {key: f"cat {key}.wav |" for key in seconds})
    shutil.copy(EXAMPLE / "data/test/text", "data")
    Path("path.sh").write_text(f"export PATH={ROOT}/recipes/example/utils:$PATH\n")
    cli("install-steps", ".")

    inputs = f"data {LANG} exp/decode_test"
    shell(f"local/cnerr/train_calibration.sh --train-opts '--audio-model {tiny}' {inputs} cal")
    for job in Path("cal/parts").glob("*/job.*.sh"):
        assert "--audio-model" in job.read_text()
    assert len(list(Path("home").glob("**/*.heard"))) == len(seconds)
    shell(f"local/cnerr/apply_calibration.sh {inputs} cal out")
    apply = "apply", "exp/decode_test", "--lang", LANG, "--data=data", "--model=cal", "-o", "-"
    assert cli(*apply, "--run-wav-commands").out == Path("out/ctm_calibrated").read_text() != ""
    cli(*apply).fails_with("--run-wav-commands")
