"""Choose the audio that goes into the page."""

from collections import Counter

from kaldi_cnerr.kaldi.audio import Clip, NoAudio, Recordings
from kaldi_cnerr.kaldi.data_dir import DataDir, segment_of
from kaldi_cnerr.report.shortlist import Entry


class Sound:
    """Clips for the entries in turn, each if it still fits."""

    def __init__(self, data: DataDir | None, megabytes: float) -> None:
        self.clips: dict[Clip, int] = {}
        self.cues: dict[str, tuple[int, float, float | None]] = {}
        """By utterance: its clip's number, and its start and end there."""
        self.lacking: Counter[str] = Counter()
        """How many utterances have no audio, by cause."""
        self._data, self._megabytes = data, megabytes
        self._recordings = Recordings(data) if data and megabytes else None
        self._room = megabytes * 1e6 * 3 / 4  # Base64 writes three bytes as four.

    def add(self, entry: Entry) -> None:
        if not self._recordings:
            return
        segment = segment_of(entry.key, self._data, entry.scored.networks.tracks.get(entry.key))
        try:
            clip, start = self._recordings.find(segment)
            end = None if segment.end is None else start + segment.end - segment.start
            self.cues[entry.key] = self._admit(clip), start, end
        except NoAudio as cause:
            self.lacking[str(cause)] += 1

    @property
    def notice(self) -> str:
        if not self._recordings:
            return "No audio: " + ("there is no wav.scp" if self._megabytes else "--audio-mb is 0")
        causes = "; ".join(f"{cause} ({count:,})" for cause, count in self.lacking.most_common())
        lacking = self.lacking.total()
        share = f"{lacking:,} of the {lacking + len(self.cues):,} utterances shown"
        return f"No audio for {share}: {causes}" if lacking else ""

    def _admit(self, clip: Clip) -> int:
        if clip not in self.clips:
            if clip.size > self._room:
                raise NoAudio(f"no room within --audio-mb {self._megabytes:g}")
            self._room -= clip.size
        return self.clips.setdefault(clip, len(self.clips))
