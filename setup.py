"""Compile the kernels: the modules whose first line is a Cython directive."""

import os
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

kernels = [
    Extension(
        ".".join(path.with_suffix("").parts),
        [str(path)],
        language="c++",
        # No fused multiply-add: near ties then fall the same way on every processor.
        extra_compile_args=["-O3", "-g0", "-ffp-contract=off"],
    )
    for path in sorted(Path("kaldi_cnerr").rglob("*.py"))
    if path.read_bytes().startswith(b"# cython:")
]

setup(
    ext_modules=cythonize(
        kernels,
        build_dir="build/cython",
        compiler_directives={
            "language_level": 3,
            "cdivision": True,
            "infer_types": True,
            "initializedcheck": False,
            "wraparound": False,
            "auto_pickle": False,
        },
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
