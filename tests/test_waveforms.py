"""Audio as recipes have it, and the cache of what was heard in it."""

from pathlib import Path

import numpy as np
import pytest
from sounds import need

from kaldi_cnerr import InputError
from kaldi_cnerr.features.audio.cache import Cache
from kaldi_cnerr.kaldi.data_dir import DataDir
from kaldi_cnerr.kaldi.waveforms import Waveforms


@pytest.fixture
def waveforms(extra, tmp_path, monkeypatch):
    """Two seconds at 8 kHz: a rising ramp on the left, and a falling one on the right."""
    monkeypatch.chdir(tmp_path)
    extra("soxr")
    ramp = np.linspace(0, 0.5, 16_000)
    extra("soundfile").write("a  b.wav", np.column_stack((ramp, -ramp)), 8000)

    def make(source="a  b.wav", run_commands=False, **tables):
        for name, text in {"wav.scp": f"rec {source}\n", **tables}.items():
            Path(name).write_text(text)
        return Waveforms(DataDir("."), run_commands)

    return make


@pytest.mark.parametrize("source", ["a  b.wav", "cat 'a  b.wav' |", "wav.ark:4"])
def test_a_segment_of_the_right_channel_at_another_rate(waveforms, source):
    Path("wav.ark").write_bytes(2 * (b"rec " + Path("a  b.wav").read_bytes()))
    segments = "u rec 0.5 1.5 1\n"
    plain = waveforms(segments=segments).excerpt("u")
    excerpt = waveforms(source, run_commands=True, segments=segments).excerpt("u")
    samples = excerpt.samples(16_000)
    assert (len(samples), samples[8000]) == (16_000, pytest.approx(-0.25, abs=1e-3))
    assert excerpt.digest == plain.digest


def test_a_named_side_of_a_stereo_file(waveforms):
    found = waveforms(segments="u rec 1 -1\n", reco2file_and_channel="rec call B\n").excerpt("u")
    assert (found.channel, found.seconds) == (1, 1)


@pytest.mark.parametrize(
    ("source", "segments", "phrase"),
    [
        ("touch ran; cat 'a  b.wav' |", "u rec 0 1", "run_wav_commands"),
        ("gone.wav", "u rec 0 1", "working directory"),
        ("segments", "u rec 0 1", "cannot be read as audio"),
        ("a  b.wav", "u other 0 1", "no recording other"),
        ("a  b.wav", "u rec 1 9", "lasts 2.00 s"),
        ("a  b.wav", "u rec 0 1 2", "no channel 2"),
    ],
)
def test_audio_that_is_not_there(waveforms, source, segments, phrase):
    with pytest.raises(InputError, match=phrase):
        waveforms(source, segments=segments).excerpt("u")
    assert not Path("ran").exists()


def test_the_cache_is_private_bounded_and_survives_damage(tmp_path):
    cache, values = Cache(tmp_path / "cache", limit=50_000), np.arange(1000.0)
    for key in range(30):
        cache.put(["model", key], {"x": values + key})
    files = list(tmp_path.glob("cache/*/*"))
    assert 20_000 < sum(path.stat().st_size for path in files) <= 50_000
    assert not any(path.stat().st_mode & 0o077 for path in tmp_path.rglob("*"))
    assert cache.get(["model", 0]) is None and cache.get(["model", 29])["x"][0] == 29
    for path in files:
        path.write_bytes(path.read_bytes()[:-9])
    assert cache.get(["model", 29]) is None


def test_sox_gives_the_same_audio_each_time(waveforms):
    need("sox")
    command = "sox 'a  b.wav' -r 16k -t wav - |"
    first, second = (waveforms(command, run_commands=True).excerpt("rec") for _ in range(2))
    assert first.digest == second.digest
    assert first.seconds == pytest.approx(2)


def test_a_command_that_fails_is_named_as_it_was_written(waveforms):
    with pytest.raises(InputError, match=r"^'exit 3 \|': the command failed with status 3"):
        waveforms("exit 3 |", run_commands=True).excerpt("rec")
