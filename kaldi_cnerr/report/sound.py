"""Choose the audio that goes into the page, and cut it."""

import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.core.progress import progress
from kaldi_cnerr.kaldi.data_dir import DataDir, segment_of
from kaldi_cnerr.kaldi.waveforms import AudioError, Excerpt, Waveforms
from kaldi_cnerr.report.opus import RATE, encode_opus, likely_size
from kaldi_cnerr.report.shortlist import Entry

_MOST_THREADS = 8


class Sound:
    """Clips for the entries in turn, each if it still fits."""

    def __init__(self, data: DataDir | None, megabytes: float, run_commands: bool) -> None:
        self.clips: dict[str, bytes] = {}
        """By utterance."""
        self.lacking: Counter[str] = Counter()
        """How many utterances have no audio, by cause."""
        self._data, self._megabytes = data, megabytes
        self._waveforms = None
        if data and megabytes and (data.path / "wav.scp").exists():
            self._waveforms = Waveforms(data, run_commands)

    def cut(self, entries: list[Entry]) -> None:
        if not self._waveforms:
            return
        excerpts = self._find(entries, self._waveforms)
        found = [entry.key for entry in entries if entry.key in excerpts]
        wanted = self._fitting({key: likely_size(excerpts[key].seconds) for key in found})
        clips = self._encode({key: excerpts[key] for key in wanted})
        kept = self._fitting({key: len(clips[key]) for key in wanted if key in clips})
        self.clips = {key: clips[key] for key in kept}

    @property
    def notice(self) -> str:
        if not self._waveforms:
            return "No audio: " + ("there is no wav.scp" if self._megabytes else "--audio-mb is 0")
        causes = "; ".join(f"{cause} ({count:,})" for cause, count in self.lacking.most_common())
        lacking = self.lacking.total()
        share = f"{lacking:,} of the {lacking + len(self.clips):,} utterances shown"
        return f"No audio for {share}: {causes}" if lacking else ""

    def _find(self, entries: list[Entry], waveforms: Waveforms) -> dict[str, Excerpt]:
        excerpts = {}
        with progress("finding audio", "utterances", len(entries)) as advance:
            for entry in entries:
                track = entry.scored.networks.tracks.get(entry.key)
                # Segments that lack an utterance are the wrong data, not a want of audio.
                segment_of(entry.key, self._data, track)
                try:
                    excerpts[entry.key] = waveforms.excerpt(entry.key, track)
                except InputError as fault:
                    self.lacking[_summary(fault)] += 1
                advance(1)
        return excerpts

    def _fitting(self, sizes: dict[str, float]) -> list[str]:
        room, keys = self._megabytes * 1e6 * 3 / 4, []  # Base64 writes three bytes as four.
        for key, size in sizes.items():
            if size <= room:
                room -= size
                keys.append(key)
            else:
                self.lacking[f"no room within --audio-mb {self._megabytes:g}"] += 1
        return keys

    def _encode(self, excerpts: dict[str, Excerpt]) -> dict[str, bytes]:
        """A recording at a time, so that its command need not run for each utterance."""
        keys, clips = sorted(excerpts, key=lambda key: excerpts[key].recording.source), {}
        with (
            ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool,
            progress("cutting audio", "utterances", len(keys)) as advance,
        ):
            for key, clip in zip(
                keys, pool.map(_clip, map(excerpts.__getitem__, keys)), strict=True
            ):
                if isinstance(clip, bytes):
                    clips[key] = clip
                else:
                    self.lacking[clip] += 1
                advance(1)
        return clips


def _clip(excerpt: Excerpt) -> bytes | str:
    """Or why there is none."""
    try:
        samples = excerpt.samples(RATE)
    except InputError as fault:
        return _summary(fault)
    return encode_opus(samples) if len(samples) else "no samples"


def _summary(fault: InputError) -> str:
    return fault.summary if isinstance(fault, AudioError) else "the file cannot be read"
