"""The acoustic model behind an input: its transitions, and the length of its frames."""

import logging
from collections.abc import Callable
from pathlib import Path

from kaldi_cnerr.core.errors import InputError
from kaldi_cnerr.corpus.inputs import Input
from kaldi_cnerr.corpus.reading import Reading
from kaldi_cnerr.kaldi.alignment_stats import WRONG_MODEL
from kaldi_cnerr.kaldi.data_dir import DataDir
from kaldi_cnerr.kaldi.decode_dir import find_model, parent_of
from kaldi_cnerr.kaldi.frame_shift import FrameShift, find_frame_shift
from kaldi_cnerr.kaldi.lang_checks import check_phones
from kaldi_cnerr.kaldi.lang_dir import Lang
from kaldi_cnerr.kaldi.transition_model import read_transition_model
from kaldi_cnerr.lattice.phones import TransitionModel

logger = logging.getLogger(__name__)


class AcousticModel:
    """A `final.mdl`, if one can be found, and what lies beside it. Inputs may share it."""

    def __init__(self, lang: Lang | None, reading: Reading, decode_dir: Path | None = None) -> None:
        self._vosk = lang.vosk if lang else None
        self.path = Path(reading.mdl) if reading.mdl else None
        if self.path is None and decode_dir:
            self.path = find_model(decode_dir)
        if self.path is None and self._vosk:
            self.path = self._vosk.acoustic_model
        self.transitions = read_transition_model(self.path) if self.path else None
        if lang and self.path and self.transitions:
            self._check_against_lang(lang, self.path, self.transitions)
        self._known_shift = None
        if reading.frame_shift:
            self._known_shift = FrameShift(reading.frame_shift, "`frame_shift`")
        self._has_warned = False

    def is_plain_hmm(self) -> bool:
        return self.transitions is not None and not self.transitions.may_be_subsampled

    def frame_shift(
        self,
        source: Input,
        data: DataDir | None,
        frames: dict[str, int],
        is_plain_hmm: Callable[[], bool],
    ) -> FrameShift:
        """Found once. `frames` gives some utterances' lengths, to hold against the data's."""
        if self._known_shift is None:
            homes = [self.path.parent] if self.path else []
            if source.directory:
                homes.append(parent_of(source.directory))
            shift = find_frame_shift(source.name, homes, self._vosk, data, frames, is_plain_hmm)
            self._known_shift = shift
        return self._known_shift

    def warn_of_rough_times(self, name: str) -> None:
        if self._has_warned:
            return
        self._has_warned = True
        lacking = "final.mdl (`mdl`)"
        if self.transitions:
            lacking = "word_boundary.int or align_lexicon.int"
        logger.warning(f"{name}: with no {lacking}, word times are approximate")

    def _check_against_lang(self, lang: Lang, path: Path, transitions: TransitionModel) -> None:
        if lang.lexicon and (phone := transitions.phone.max()) >= len(lang.lexicon.is_silence):
            raise InputError(path, f"has phone {phone}, which {lang.path} lacks", WRONG_MODEL)
        check_phones(lang.phones, path, lang.path, WRONG_MODEL)
        own = self._vosk.acoustic_model if self._vosk else path
        if own != path and read_transition_model(own).fingerprint != transitions.fingerprint:
            raise InputError(path, f"is not the model of {lang.path}", WRONG_MODEL)
