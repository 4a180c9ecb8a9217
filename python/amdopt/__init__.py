"""A compiler for AMD's TeraScale and GCN GPUs, with a simulator to run its code on."""

import os
import warnings
from collections.abc import Mapping
from ctypes import byref, c_void_p
from pathlib import Path
from typing import Literal

from . import _native
from ._errors import CompileError, CompileWarning, Diagnostic, Error, LaunchError, c_string, check, uint32
from ._object import Kernel, Local, Object, Parameter

__all__ = [
    "CompileError", "CompileWarning", "Diagnostic", "Error", "Kernel", "LaunchError", "Local", "Object", "Parameter", "compile", "load",
]
__version__: str = _native.library.amdopt_version().decode()

_Contents = str | bytes | bytearray | memoryview


def compile(
    source: _Contents | os.PathLike[str] | Mapping[str, _Contents],
    cpu: str,
    *,
    name: str | None = None,
    level: int = 2,
    line_tables: bool = False,
    rules: str | None = None,
    loader: Literal["elf", "clover", "gx2"] = "elf",
    uniform_blocks: bool = False,
) -> Object:
    """Compiles text, bytes or a path for a chip, such as "gfx906" or "cypress". Other threads run meanwhile.

    LLVM IR, bitcode, MLIR and SPIR-V are known by how they start. OpenCL C and GLSL need a `name` such as "k.cl" or
    "s.frag", and clang or glslang. The two stages for the loader "gx2" are given as a mapping from names to sources.

    `level` is that of -O, `line_tables` is -g, and `rules` is the text of a rule file.
    """
    if isinstance(source, os.PathLike):
        name = name or str(Path(source))
        source = Path(source).read_bytes()
    if loader not in _native.LOADERS:
        raise ValueError(f"the loader is one of {', '.join(_native.LOADERS)}, and not {loader!r}")
    named = source if isinstance(source, Mapping) else {name or "<source>": source}
    files = {own: text.encode() if isinstance(text, str) else memoryview(text).tobytes() for own, text in named.items()}
    sources = (_native.Source * len(files))(*(_native.Source(c_string(own), data, len(data)) for own, data in files.items()))
    flags = (_native.LINE_TABLES if line_tables else 0) | (_native.UNIFORM_BLOCKS if uniform_blocks else 0)
    library, compiler, handle = _native.library, c_void_p(), c_void_p()
    try:
        check(library.amdopt_compiler_new(c_string(cpu), uint32(level), flags, c_string(rules) if rules else None, byref(compiler)))
        check(library.amdopt_compile(compiler, _native.LOADERS[loader], sources, len(sources), byref(handle)))
    finally:
        library.amdopt_compiler_free(compiler)
    result = Object(handle)
    for warning in result.warnings:
        warnings.warn(str(warning), CompileWarning, stacklevel=2)
    return result


def load(file: bytes) -> Object:
    """Reads an object that any compiler has made, to launch or to disassemble."""
    data, handle = memoryview(file).tobytes(), c_void_p()
    check(_native.library.amdopt_object_load(data, len(data), byref(handle)))
    return Object(handle)
