"""NIST's STM files: file, channel, speaker, start, end, perhaps <labels>, and a transcript."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from kaldi_cnerr.core.errors import abbreviate, counted
from kaldi_cnerr.kaldi.tables import Row
from kaldi_cnerr.scoring.sentences import BRACE_MARKS

logger = logging.getLogger(__name__)

_OPEN, _OR, _CLOSE = BRACE_MARKS
_TIME = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_IGNORED = re.compile("IGNORE_TIME_SEGMENT_IN_SCORING|IGNORETIMESEGMENTINSCORING", re.IGNORECASE)


@dataclass(slots=True)
class StmSegment:
    file: str
    channel: str
    speaker: str
    end: float
    words: list[str]
    is_ignored: bool


def is_stm(rows: Sequence[Row]) -> bool:
    """Tell an STM from a Kaldi `text`, even one whose words are numbers."""
    lines = [row.fields for row in rows if not _is_comment(row)]
    sample = lines[:: len(lines) // 200 + 1]
    timed = [f for f in sample if len(f) > 4 and _TIME.fullmatch(f[3]) and _TIME.fullmatch(f[4])]
    if 2 * len(timed) < len(sample) or not timed:
        return False
    if len(lines) < len(rows) or len({fields[0] for fields in lines}) < len(lines):
        return True
    return len(timed) == len(sample) and all(map(_is_like_a_segment, timed))


def _is_like_a_segment(fields: list[str]) -> bool:
    file, channel, speaker, start, end = fields[:5]
    if float(start) > float(end) or "." in channel:
        return False
    if len(channel) > 1:
        return "." in start and "." in end and not _TIME.fullmatch(speaker)
    return "." in start + end or speaker == file or not _TIME.fullmatch(speaker)


def _is_comment(row: Row) -> bool:
    return row.fields[0].startswith((";;", "**"))


def parse_stm(rows: Sequence[Row]) -> list[StmSegment]:
    segments, unclosed = [], []
    for row in rows:
        if _is_comment(row):
            continue
        if len(row.fields) < 5:
            row.expect("file channel speaker start end [<labels>] words...", 5)
        row.number(3, "start")
        words = row.fields[5:]
        if words and words[0].startswith("<"):
            del words[0]
        transcript = " ".join(words)
        is_ignored = bool(_IGNORED.search(transcript))
        if "{" in transcript and not is_ignored:
            words, is_whole = _parse_braces(transcript, row)
            if not is_whole:
                unclosed.append(row.line)
        file, channel, speaker = row.fields[:3]
        segments.append(StmSegment(file, channel, speaker, row.number(4, "end"), words, is_ignored))
    if unclosed:
        logger.warning(
            f"{rows[0].file}: a {{ is never closed on {counted(len(unclosed), 'line')} "
            f"({abbreviate(unclosed)}); as in sclite, the words from there on are left out"
        )
    return segments


def _parse_braces(text: str, row: Row) -> tuple[list[str], bool]:
    """The words and marks, and whether every brace was closed."""
    tokens: list[str] = []
    while text := text.lstrip(" "):
        if not text.startswith("{"):
            word, _, text = text.partition(" ")
            if "{" in word:
                raise row.error(f"the word {word} holds a {{", "Score against a Kaldi text instead")
            tokens.append(word)
            continue
        cuts = [0, *_cuts(text)]
        if text[cuts[-1]] != "}":
            return tokens, False
        alternatives = [text[start + 1 : end] for start, end in pairwise(cuts)]
        alternatives = [alternative for alternative in alternatives if alternative.strip(" ")]
        if not alternatives:
            raise row.error("a pair of braces holds no word", "Write @ for no word")
        for index, alternative in enumerate(alternatives):
            tokens.append(_OR if index else _OPEN)
            tokens += _parse_braces(alternative, row)[0]
        tokens.append(_CLOSE)
        text = text[cuts[-1] + 1 :]
    return tokens, True


def _cuts(text: str) -> Iterator[int]:
    """Where the slashes of the opening brace lie, and then its closing brace."""
    depth = 0
    for mark in re.finditer("[{/}]", text):
        if depth == 1 and mark[0] != "{":
            yield mark.start()
        if mark[0] == "{":
            depth += 1
        elif mark[0] == "}":
            depth -= 1
        if depth == 0:
            return
