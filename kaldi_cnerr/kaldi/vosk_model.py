"""A Vosk model's folder, which can stand for a lang directory and the acoustic model's."""

import re
from pathlib import Path

from kaldi_cnerr.core.records import record
from kaldi_cnerr.kaldi.tables import read_text

_USUAL_SUBSAMPLING = 3


@record
class VoskModel:
    graph: Path
    """The directory that names the words."""
    phones: Path
    """The one that holds `word_boundary.int`."""
    acoustic_model: Path
    conf: Path

    @property
    def subsampling(self) -> float:
        """Vosk's own default holds for the older, flat layout, which has no `model.conf`."""
        if not (self.conf / "model.conf").exists():
            return _USUAL_SUBSAMPLING
        return _option(self.conf / "model.conf", "frame-subsampling-factor") or 1

    @property
    def feature_shift(self) -> float | None:
        """In seconds, if it is not Kaldi's default."""
        for name in "mfcc.conf", "fbank.conf":
            if (self.conf / name).exists():
                milliseconds = _option(self.conf / name, "frame-shift")
                return milliseconds and milliseconds / 1000
        return None


def find_vosk_model(path: Path) -> VoskModel | None:
    """`path` may be the folder, or the `graph` in it."""
    for folder in path, path.resolve().parent:
        is_inside = folder == path or path.resolve().name == "graph"
        if is_inside and (folder / "am/final.mdl").exists() and (folder / "graph").is_dir():
            graph = folder / "graph"
            return VoskModel(graph, graph / "phones", folder / "am/final.mdl", folder / "conf")
    if all((path / name).exists() for name in ("final.mdl", "mfcc.conf", "word_boundary.int")):
        return VoskModel(path, path, path / "final.mdl", path)
    return None


def _option(path: Path, name: str) -> float | None:
    """The last value that a Kaldi config file gives."""
    pattern = rb"^[ \t]*--" + name.encode().replace(b"-", b"[-_]") + rb"=(\d+\.?\d*)"
    values = re.findall(pattern, read_text(path), re.MULTILINE)
    return float(values[-1]) if values else None
