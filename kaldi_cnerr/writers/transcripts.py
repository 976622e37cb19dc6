"""Write a stream of batches to one output, and sum up what went into it."""

import logging
from collections.abc import Iterable
from pathlib import Path

from kaldi_cnerr.core.errors import counted
from kaldi_cnerr.core.output import open_output
from kaldi_cnerr.core.scored import Scored
from kaldi_cnerr.kaldi.data_dir import DataDir
from kaldi_cnerr.writers.ctm import CtmWords, CtmWriter

logger = logging.getLogger(__name__)


def write_ctm(
    batches: Iterable[CtmWords], output: str | Path, data: DataDir | None, drop_noise: bool = False
) -> None:
    writer, dropped = CtmWriter(data), 0
    with open_output(output) as stream:
        for batch in batches:
            writer.add(batch.take(~batch.is_filler) if drop_noise else batch)
            dropped += int(batch.is_filler.sum())
        writer.write(stream)
    skipped = f"{counted(dropped, 'noise word')} dropped" if drop_noise else ""
    sum_up(output, writer.utterances, writer.words, skipped)


def write_lines(
    batches: Iterable[Scored],
    output: str | Path,
    data: DataDir | None,
    *,
    collapsed: bool = False,
    threshold: float = 0.5,
    nbest: int = 0,
    with_slots: bool = False,
) -> None:
    """JSON Lines or the collapsed transcript: a line for each utterance, in the input's order."""
    from kaldi_cnerr.writers.jsonl import format_collapsed, format_jsonl

    utterances = words = 0
    with open_output(output) as stream:
        for scored in batches:
            if collapsed:
                stream.write(format_collapsed(scored, threshold))
            else:
                stream.write(format_jsonl(scored, data, threshold, nbest, with_slots))
            utterances += len(scored.networks.keys)
            words += len(scored.confidence)
    sum_up(output, utterances, words)


def sum_up(output: str | Path, utterances: int, words: int, skipped: str = "") -> None:
    counts = counted(utterances, "utterance"), counted(words, "word"), skipped
    name = "standard output" if output == "-" else output
    logger.info(f"{name}: {', '.join(filter(None, counts))}")
    if not words:
        logger.warning(f"{name}: no utterance has a word in its transcript")
