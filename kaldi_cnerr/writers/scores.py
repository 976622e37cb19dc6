"""What `score` and `crossval` print."""

from dataclasses import asdict

from kaldi_cnerr.scoring.characters import Unit
from kaldi_cnerr.scoring.summary import WITH_CORRECTION, Score
from kaldi_cnerr.writers.table import figure, format_json, format_table

# Each a label, a field and its digits. None is a blank line.
_ROWS = (
    ("reference words", "reference_words", 0),
    ("  correct", "correct", 0),
    ("  substituted", "substituted", 0),
    ("  deleted", "deleted", 0),
    ("inserted", "inserted", 0),
    ("WER %", "wer", 2),
    None,
    ("NCE", "nce", 3),
    ("AP of errors", "ap_err", 3),
    ("AUC-ROC", "auc_roc", 3),
    ("EER %", "eer", 2),
    ("calibration error", "ece", 3),
    None,
    ("threshold", "threshold", 4),
    ("accepted %", "accepted", 2),
    ("wrong among them %", "accepted_error", 2),
    ("95% bound on that", "accepted_error_bound", 2),
    ("CER %", "cer", 2),
    ("CER %, accepting all", "cer_accept_all", 2),
    ("errors: precision", "precision_err", 3),
    ("errors: recall", "recall_err", 3),
    ("correct: precision", "precision_correct", 3),
    ("correct: recall", "recall_correct", 3),
    ("false alarms", "false_alarms", 3),
    ("misses", "misses", 3),
)
# Not "CER", which is the confidence error rate here.
_CHARACTER_LABELS = {"reference_words": "reference characters", "wer": "character errors %"}
_BY_PRESET = (
    "nce",
    "ap_err",
    "cer",
    "cer_accept_all",
    "precision_err",
    "recall_err",
    "false_alarms",
    "misses",
)
_OF_PROMISE = ("accepted", "accepted_error", "accepted_error_bound")
_BY_SPEAKER = ("reference_words", "wer", "nce", "cer", "cer_accept_all", "ap_err")


def scores_as_table(
    names: list[str], scores: list[Score], with_promise: bool = False, unit: Unit = "word"
) -> str:
    rows = [["", *names]]
    for row in _rows_for(unit):
        if row is None:
            rows.append([])
            continue
        label, field, digits = row
        if field in _OF_PROMISE and not with_promise:
            continue
        rows.append([label, *(figure(getattr(score, field), digits) for score in scores)])
        for label, kind in ("  95% interval", "intervals"), ("  less the first", "differences"):
            ranges = [getattr(score, kind).get(field, ()) for score in scores]
            if any(ranges):
                rows.append([label, *(" to ".join(figure(x, digits) for x in r) for r in ranges)])
    tables = [format_table(rows)]
    for name, score in zip(names, scores, strict=True):
        if score.by_speaker:
            accepted = ("accepted", "accepted_error") if with_promise else ()
            tables.append(_rows_of(name, score.by_speaker, (*_BY_SPEAKER, *accepted), unit))
        if score.segments:
            tables.append(_segment_table(name, score))
    return "\n\n".join(tables)


def presets_as_table(
    results: dict[str, dict[str, Score]], with_segments: bool, with_promise: bool = False
) -> str:
    tables = []
    for corpus, scores in results.items():
        is_corrected = any(name.endswith(WITH_CORRECTION) for name in scores)
        fields = ("wer", *_BY_PRESET) if is_corrected else _BY_PRESET
        tables.append(f"{corpus}\n{_rows_of('', scores, fields)}")
        if with_promise:
            tables.append(_rows_of("", scores, ("threshold", *_OF_PROMISE)))
        tables += [_segment_table(name, score) for name, score in scores.items() if with_segments]
    return "\n\n".join(tables)


def _rows_for(unit: Unit) -> list[tuple[str, str, int] | None]:
    labels = _CHARACTER_LABELS if unit == "char" else {}
    return [(labels.get(row[1], row[0]), row[1], row[2]) if row else None for row in _ROWS]


def _rows_of(
    title: str, scores: dict[str, Score], fields: tuple[str, ...], unit: Unit = "word"
) -> str:
    columns = [row for field in fields for row in _rows_for(unit) if row and row[1] == field]
    rows = [[title, *(label for label, _, _ in columns)]]
    for name, score in scores.items():
        rows.append([name, *(figure(getattr(score, field), n) for _, field, n in columns)])
    return format_table(rows)


def _segment_table(name: str, score: Score) -> str:
    found = score.segments
    assert found
    rows = [["threshold", "false alarms", "misses", "WER %, collapsed"]] + [
        [
            f"{p.threshold:g}",
            figure(p.false_alarms, 3),
            figure(p.misses, 3),
            figure(p.collapsed_wer, 2),
        ]
        for p in found.curve
    ]
    return (
        f"{name}: WER {figure(score.wer, 2)}%, or {figure(found.oracle_wer, 2)}% with the true "
        f"segments collapsed; error length {figure(found.error_length, 2)}; "
        f"fertility {figure(found.fertility, 2)}\n{format_table(rows)}"
    )


def scores_as_json(names: list[str], scores: list[Score]) -> str:
    """One object: the first CTM's figures and, if there are several, all of them under `ctms`."""
    objects = [{"ctm": name} | asdict(score) for name, score in zip(names, scores, strict=True)]
    return format_json(objects[0] | ({"ctms": objects} if len(objects) > 1 else {}))
