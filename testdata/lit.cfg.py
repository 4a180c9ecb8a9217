"""Runs these tests under LLVM's own lit and FileCheck. amdopt must be on PATH."""

import os
from pathlib import Path
from tempfile import gettempdir
from typing import Any

from lit.formats import ShTest  # type: ignore[import-not-found]

config: Any = globals()["config"]
config.name = "amdopt"
config.test_format = ShTest()
config.test_source_root = str(Path(__file__).parent)
config.test_exec_root = str(Path(gettempdir()) / f"amdopt-lit-{os.getuid()}")
config.suffixes = {path.suffix for path in Path(__file__).parent.rglob("*")} - {"", ".py", ".pyc"}
config.excludes = {"Inputs"}
# A test whose program is missing fails; it is not skipped.
config.available_features = {"clang", "glslang", "llvm", "mlir", "z3"}
config.environment["PATH"] = os.pathsep.join(["/usr/lib/llvm-22/bin", config.environment["PATH"]])
