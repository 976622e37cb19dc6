"""The LM weight and insertion penalty that scored best, from whichever way a decode was scored."""

import re
from pathlib import Path
from typing import NamedTuple

from kaldi_cnerr.kaldi.tables import read_number, read_text

_SETTING = r"_(\d+(?:\.\d+)?)(?:_(-?\d+(?:\.\d+)?))?"
# sclite's totals: sentences and words, then the percentages correct, substituted, deleted,
# inserted and in error.
_SCLITE_TOTALS = re.compile(rb"Sum/Avg[ |]+\d+ +(\d+)[ |]+(?:[\d.]+ +){4}(\d+\.?\d*)")


class Scoring(NamedTuple):
    lmwt: float
    wip: float
    path: Path
    """The file that says so."""


def find_best_scoring(directory: Path) -> Scoring | None:
    for unit in "wer", "cer":
        details = directory / "scoring_kaldi" / f"{unit}_details"
        if (lmwt := read_number(details / "lmwt")) is not None:
            return Scoring(lmwt, read_number(details / "wip") or 0.0, details)
    for unit in "wer", "cer":
        if scorings := _of_compute_wer(directory, unit):
            return min(scorings)[1]
    if scorings := _of_sclite(directory):
        return _with_penalty_after_scaling(min(scorings)[1], directory)
    return None


def _of_compute_wer(directory: Path, unit: str) -> list[tuple[float, Scoring]]:
    scorings = []
    for path in directory.glob(f"{unit}_*"):
        setting = re.fullmatch(unit + _SETTING, path.name)
        if not setting or not path.is_file():
            continue
        if rate := re.search(rb"%WER (\d+\.?\d*)", read_text(path)):
            scorings.append((float(rate[1]), _scoring(setting, path)))
    return scorings


def _of_sclite(directory: Path) -> list[tuple[float, Scoring]]:
    """A directory may also hold summaries of subsets, which have fewer words than the whole."""
    scorings = []
    for folder in directory.glob("*score_*"):
        if not (setting := re.fullmatch("a?score" + _SETTING, folder.name)):
            continue
        summaries = (_SCLITE_TOTALS.search(read_text(path)) for path in folder.glob("*.sys"))
        if totals := [(int(found[1]), float(found[2])) for found in summaries if found]:
            scorings.append((max(totals)[1], _scoring(setting, folder)))
    return scorings


def _scoring(setting: re.Match[str], path: Path) -> Scoring:
    return Scoring(float(setting[1]), float(setting[2] or 0), path)


def _with_penalty_after_scaling(best: Scoring, directory: Path) -> Scoring:
    """Switchboard's script scales the graph costs up instead, which shrinks its penalty."""
    setting = best.path.name.partition("_")[2].replace("_", ".")
    log = directory / "scoring" / "log" / f"get_ctm.{setting}.log"
    if log.is_file() and re.search(rb"--lm-scale=.*lattice-add-penalty", read_text(log)):
        return best._replace(wip=best.wip / best.lmwt) if best.lmwt else best
    return best
