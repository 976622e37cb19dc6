"""What `score` prints."""

from dataclasses import asdict

from kaldi_cnerr.scoring.summary import Score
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
    ("CER %", "cer", 2),
    ("CER %, accepting all", "cer_accept_all", 2),
    ("errors: precision", "precision_err", 3),
    ("errors: recall", "recall_err", 3),
    ("correct: precision", "precision_correct", 3),
    ("correct: recall", "recall_correct", 3),
    ("false alarms", "false_alarms", 3),
    ("misses", "misses", 3),
)
_BY_SPEAKER = ("reference_words", "wer", "nce", "cer", "cer_accept_all", "ap_err")


def scores_as_table(names: list[str], scores: list[Score]) -> str:
    rows = [["", *names]]
    for row in _ROWS:
        if row is None:
            rows.append([])
            continue
        label, field, digits = row
        rows.append([label, *(figure(getattr(score, field), digits) for score in scores)])
        for label, kind in ("  95% interval", "intervals"), ("  less the first", "differences"):
            ranges = [getattr(score, kind).get(field, ()) for score in scores]
            if any(ranges):
                rows.append([label, *(" to ".join(figure(x, digits) for x in r) for r in ranges)])
    tables = [format_table(rows)]
    columns = [row for field in _BY_SPEAKER for row in _ROWS if row and row[1] == field]
    for name, score in zip(names, scores, strict=True):
        if score.by_speaker:
            rows = [[name, *(label for label, _, _ in columns)]]
            for speaker, own in score.by_speaker.items():
                rows.append([speaker, *(figure(getattr(own, f), n) for _, f, n in columns)])
            tables.append(format_table(rows))
    return "\n\n".join(tables)


def scores_as_json(names: list[str], scores: list[Score]) -> str:
    """One object: the first CTM's figures and, if there are several, all of them under `ctms`."""
    objects = [{"ctm": name} | asdict(score) for name, score in zip(names, scores, strict=True)]
    return format_json(objects[0] | ({"ctms": objects} if len(objects) > 1 else {}))
