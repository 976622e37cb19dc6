"""Time kaldi_cnerr beside its peers, and print a Markdown table.

Kaldi's programs and sctk must be on PATH. docs/benchmarks.md describes the corpus.
"""

import argparse
import os
import re
import shutil
import tempfile
from pathlib import Path

from cases import all_cases
from measure import row, run


def make_recipe(shared: Path, kaldi_root: Path) -> None:
    """Lay a recipe out in the current directory. Steps write into exp/, so that is a copy."""
    shutil.copytree(shared / "corpus/exp", "exp", copy_function=shutil.copyfile)
    shutil.copytree(shared / "corpus/chain/exp", "exp/chain", copy_function=shutil.copyfile)
    for directory in Path("exp").glob("**/"):
        directory.chmod(0o755)
    for name in "data", "lang", "lm", "pocketsphinx", "audio", "chain":
        Path(name).symlink_to(shared / "corpus" / name)
    Path("field").symlink_to(shared / "field")
    for name in "steps", "utils":
        Path(name).symlink_to(kaldi_root / "egs/wsj/s5" / name)
    Path("path.sh").write_text(
        f"export PATH=$PWD/utils:$PATH LC_ALL=C BENCH='{Path(__file__).parent}'\n"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shared", type=Path, help="the directory that holds corpus/ and field/")
    parser.add_argument("kaldi_root", type=Path, help="Kaldi's sources, for steps/ and utils/")
    parser.add_argument("--only", default="", metavar="REGEX", help="the cases to run, by name")
    parser.add_argument("--pairs", type=int, default=3)
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the inputs, for another run")
    arguments = parser.parse_args()
    shared, kaldi_root = arguments.shared.resolve(), arguments.kaldi_root.resolve()
    with tempfile.TemporaryDirectory() as scratch:
        Path(arguments.keep or scratch).mkdir(exist_ok=True)
        os.chdir(arguments.keep or scratch)
        if not Path("path.sh").exists():
            make_recipe(shared, kaldi_root)
        run("kaldi-cnerr install-steps .")
        print("| Work | Seconds | MB | Compared |\n|---|--:|--:|---|")
        for case in all_cases():
            if re.search(arguments.only, case.name):
                print(row(case, arguments.pairs), flush=True)


if __name__ == "__main__":
    main()
