"""A CTM made in parts by a cluster's jobs, for one setting or a sweep, and then merged."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from itertools import pairwise
from typing import TypeAlias

from kaldi_cnerr.columns import columns_of
from kaldi_cnerr.container import read_containers, write_container
from kaldi_cnerr.errors import InputError, blaming, some
from kaldi_cnerr.pipeline.applying import Scorer
from kaldi_cnerr.pipeline.corpus import Corpus
from kaldi_cnerr.pipeline.writing import write_ctm
from kaldi_cnerr.readers.data_dir import DataDir
from kaldi_cnerr.readers.streams import open_file
from kaldi_cnerr.settings import Settings
from kaldi_cnerr.writers.ctm import CtmWords
from kaldi_cnerr.writers.output import open_output

KIND, VERSION = "kaldi-cnerr-part", 1

Merged: TypeAlias = dict[tuple[float, float], list[CtmWords]]
"""Batches by LM weight and insertion penalty."""


def write_part(
    corpus: Corpus, scorer: Scorer, lmwts: Sequence[float], wips: Sequence[float], output: str
) -> None:
    """A model's own settings replace the sweep."""

    def sweep(settings: Settings) -> list[Settings]:
        return [
            replace(settings, lmwt=lmwt, wip=wip)
            for wip in (wips if "wip" not in scorer.binding else None) or [settings.wip]
            for lmwt in (lmwts if "lmwt" not in scorer.binding else None) or [settings.lmwt]
        ]

    batches = replace(scorer, errors_only=True).sweep(
        corpus, lambda scored: CtmWords.of(scored).compact(), sweep
    )
    with open_output(output) as stream:
        for settings, batch in batches:
            meta = asdict(settings or Settings()), batch.keys, batch.tracks, batch.spellings
            write_container(stream, KIND, VERSION, meta, columns_of(batch))


def read_parts(paths: Sequence[str]) -> Merged:
    merged: Merged = {}
    for path in paths:
        with open_file(path) as stream, blaming(path, "Run the step again from stage 0"):
            for (settings, keys, tracks, spellings), arrays in read_containers(
                stream, KIND, VERSION
            ):
                batches = merged.setdefault((settings["lmwt"], settings["wip"]), [])
                batches.append(CtmWords(keys, tracks, spellings, **arrays))
    keys = sorted(decoded_keys(merged))
    if repeated := [key for key, after in pairwise(keys) if key == after]:
        cause = f"more than one job has utterance {some(repeated)}"
        raise InputError(paths[0], cause, "Decode again, into an empty directory")
    return merged


def decoded_keys(merged: Merged) -> list[str]:
    return [key for batch in next(iter(merged.values()), []) for key in batch.keys]


def write_merged(merged: Merged, pattern: str, data: DataDir | None) -> list[str]:
    """Write a CTM for each setting, named by `{lmwt}` and `{wip}`, and return their paths."""
    paths = []
    for (lmwt, wip), batches in merged.items():
        paths.append(pattern.replace("{lmwt}", f"{lmwt:g}").replace("{wip}", str(float(wip))))
        write_ctm(batches, paths[-1], data)
    return paths


def changed(merged: Merged, change: Callable[[CtmWords], CtmWords]) -> Merged:
    return {setting: list(map(change, batches)) for setting, batches in merged.items()}


def with_posteriors(batch: CtmWords) -> CtmWords:
    return replace(batch, confidence=batch.posterior)


def filtered(merged: Merged, program: str) -> Merged:
    from kaldi_cnerr.readers.filters import WordFilter

    rewrite = WordFilter(program)
    rewrite.learn(word for batches in merged.values() for b in batches for word in b.spellings)
    return changed(merged, lambda batch: batch.rewritten(rewrite))
