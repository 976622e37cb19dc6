"""A decode directory: its archives, its best scoring, and the model beside it."""

import logging
import re
from pathlib import Path

from kaldi_cnerr.core.errors import InputError, abbreviate
from kaldi_cnerr.kaldi.tables import read_number, read_rows

logger = logging.getLogger(__name__)

USUAL_FRAME_SHIFT = 0.01


def find_archives(directory: Path) -> list[Path]:
    """Each job's `lat.N.gz`, or nothing if this is not a decode directory."""
    found = {
        int(job[1]): path
        for path in sorted(directory.glob("lat.*"))
        if (job := re.fullmatch(r"lat\.([1-9][0-9]*)(\.gz)?", path.name))
    }
    declared = read_number(directory / "num_jobs")
    jobs = range(1, 1 + (max(found, default=0) if declared is None else int(declared)))
    if missing := next((job for job in jobs if job not in found), None):
        cause = f"is missing, and the decode had {jobs.stop - 1} jobs"
        raise InputError(directory / f"lat.{missing}.gz", cause, "Run that job again")
    if stale := [found[job].name for job in sorted(found) if job not in jobs]:
        logger.warning(
            f"{directory}: num_jobs is {len(jobs)}, so these are left from an earlier decode "
            f"and were not read: {abbreviate(stale, 20)}"
        )
    return [found[job] for job in jobs]


def find_model(directory: Path) -> Path | None:
    candidates = (directory / "final.mdl", parent_of(directory) / "final.mdl")
    # A broken link counts as found, so that reading it gives the error.
    return next((path for path in candidates if path.exists() or path.is_symlink()), None)


def parent_of(directory: Path) -> Path:
    """As Kaldi's `dirname` has it: a linked decode belongs to the model beside the link."""
    return directory / ".." if directory.name in ("", "..") else directory.parent


def find_subsampling(directory: Path) -> float | None:
    """Feature frames per lattice frame, as the files in a model's directory give it."""
    factor = read_number(directory / "frame_subsampling_factor")
    if factor is None and (info := directory / "init" / "info.txt").is_file():
        for row in read_rows(info):
            if row.fields[0] == "frame_subsampling_factor":
                factor = row.number(-1, "factor")
    return factor
