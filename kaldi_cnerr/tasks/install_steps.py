"""Copy the recipe steps into a recipe."""

import hashlib
import logging
from pathlib import Path

from kaldi_cnerr.core.errors import InputError, abbreviate, counted
from kaldi_cnerr.core.output import open_output
from kaldi_cnerr.kaldi.tables import read_rows

logger = logging.getLogger(__name__)

STEPS = Path(__file__).parents[1] / "data" / "steps"
_RECORD = ".installed"
"""Checksums of the files as installed, which tell a user's edit from an older release's file."""


def install_steps(recipe: Path, force: bool) -> None:
    if not recipe.is_dir():
        raise InputError(recipe, "is not a directory", "Give the directory that holds run.sh")
    target = recipe / "local" / "cnerr"
    scripts = sorted([*STEPS.glob("*.sh"), *STEPS.glob("*.py")])
    steps = {path.name: path.read_bytes() for path in scripts}
    record = target / _RECORD
    unedited = {row.fields[0] for row in read_rows(record)} if record.exists() else set()
    unedited |= set(map(_checksum, steps.values()))
    edited = [
        name
        for name in steps
        if (target / name).exists() and _checksum((target / name).read_bytes()) not in unedited
    ]
    if edited and not force:
        cause = f"nothing was installed, because you have edited {abbreviate(edited)}"
        raise InputError(target, cause, "Move your versions aside, or give `force` to lose them")
    for name, content in steps.items():
        with open_output(target / name) as stream:
            stream.write(content)
        (target / name).chmod(0o755)
    with open_output(record) as stream:
        stream.writelines(f"{_checksum(text)}  {name}\n".encode() for name, text in steps.items())
    logger.info(f"{target}: installed {counted(len(steps), 'script')}")


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
