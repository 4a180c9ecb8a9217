#!/usr/bin/env python3
"""Time amdopt beside LLVM as tinygrad's compiler, both in process, on the kernels of examples/tinygrad_device.py.

LLVM is called as tinygrad calls it, so it also runs its optimizer. Each time is the best of three. It needs the Python
package, and libLLVM with LLVM_PATH naming it.
"""

import importlib
import sys
import timeit
from functools import partial

from common import ROOT
from tinygrad.runtime.support.compiler_llvm import AMDLLVMCompiler


def main() -> None:
    sys.path.insert(0, str(ROOT / "examples"))
    example, sources = importlib.import_module("tinygrad_device"), list[str]()
    compile_with_amdopt = example.AmdoptCompiler().compile

    def record(_: object, source: str) -> object:
        sources.append(source)
        return compile_with_amdopt(source)

    example.AmdoptCompiler.compile = record
    example.train("AMDOPT")
    ours, theirs = (
        sum(min(timeit.repeat(partial(compile_one, source), number=1, repeat=3)) for source in sources)
        for compile_one in (compile_with_amdopt, AMDLLVMCompiler(example.CHIP).compile)
    )
    print(f"{len(sources)} kernels: amdopt {1e3 * ours:.0f} ms, LLVM {1e3 * theirs:.0f} ms, {theirs / ours:.1f} times")


if __name__ == "__main__":
    main()
