"""Compiles every module that imports `cython`. Everything else is in pyproject.toml."""

import os
import re
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

SOURCE = Path("src")

if sys.platform == "win32":
    compile_flags, link_flags = ["/O2"], []
elif os.environ.get("KUGIRI_CHECKED"):
    # The bounds-checked build of docs/development.md: any stray read or write stops the process.
    link_flags = ["-fsanitize=address,bounds,shift,integer-divide-by-zero", "-fno-sanitize-recover=all"]
    compile_flags = ["-O1", *link_flags]
else:
    compile_flags, link_flags = ["-O3", "-g0", "-fno-math-errno"], []

extensions = [
    Extension(
        ".".join(path.relative_to(SOURCE).with_suffix("").parts),
        [str(path)],
        extra_compile_args=compile_flags,
        extra_link_args=link_flags,
        define_macros=[("KUGIRI_PREFETCH", "(void)" if sys.platform == "win32" else "__builtin_prefetch")],
    )
    for path in sorted(SOURCE.rglob("*.py"))
    if re.search(r"^import cython$", path.read_text(encoding="utf-8"), re.MULTILINE)
]

# Cython's worker processes import this file where they are spawned and not forked.
if __name__ == "__main__":
    process_count = min(os.cpu_count() or 1, 16)
    setup(
        ext_modules=cythonize(
            extensions,
            build_dir="build/cython",
            include_path=[str(SOURCE)],
            cache=os.environ.get("CYTHON_CACHE_DIR", False),
            nthreads=process_count,
            compiler_directives={"language_level": 3, "cdivision": True, "auto_pickle": False},
        ),
        options={"build_ext": {"parallel": process_count}},
    )
