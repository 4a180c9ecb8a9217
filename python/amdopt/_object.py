"""A compiled module, and its launch on the simulator."""

import json
import operator
import weakref
from collections.abc import Callable, Sequence
from ctypes import addressof, byref, c_char, c_size_t, c_uint32, c_void_p, string_at
from dataclasses import dataclass
from functools import cached_property
from itertools import count, takewhile
from typing import Any, SupportsIndex

from . import _native
from ._errors import Diagnostic, LaunchError, c_string, check, diagnostic_of, uint32
from ._native import library

Size = SupportsIndex | Sequence[SupportsIndex]


@dataclass(frozen=True)
class Parameter:
    """Where a driver puts one argument in the argument buffer, in bytes."""

    offset: int
    size: int


@dataclass(frozen=True)
class Kernel:
    """A kernel or a shader, with what `amdopt --stats` counts. A fact that the chip's family lacks is None."""

    name: str
    parameters: tuple[Parameter, ...]
    registers: int
    scalar_registers: int | None
    groups: int | None
    instructions: int
    code_bytes: int
    occupancy: int
    scratch_bytes: int
    local_bytes: int
    largest_group: int | None


@dataclass(frozen=True)
class Local:
    """An argument of this many bytes of local memory."""

    size: int


class Object:
    """What `compile` and `load` give. It never changes, so threads can share it."""

    def __init__(self, handle: c_void_p) -> None:
        self._handle = handle
        # At exit another thread may still be using it.
        weakref.finalize(self, library.amdopt_object_free, handle).atexit = False

    def _file(self, kind: int) -> bytes | None:
        start, size = c_void_p(), c_size_t()
        check(library.amdopt_object_file(self._handle, kind, byref(start), byref(size)))
        return string_at(start, size.value) if start else None

    def _required(self, kind: int, reason: str) -> bytes:
        file = self._file(kind)
        if file is None:
            raise ValueError(reason)
        return file

    def _records(self, at: Callable[[c_void_p, int], Any]) -> list[Any]:
        return [record.contents for record in takewhile(bool, (at(self._handle, index) for index in count()))]

    @property
    def elf(self) -> bytes:
        """The file of --filetype=obj."""
        return self._required(_native.ELF, "there is no ELF file")

    @property
    def hsaco(self) -> bytes:
        """The file of --filetype=hsaco, which a runtime for GCN loads."""
        return self._required(_native.HSACO, "only a whole module for GCN has an hsaco: use .elf")

    @property
    def clover(self) -> bytes:
        """The file of --filetype=clover."""
        return self._required(_native.CLOVER, 'compile with loader="clover" for this file')

    @property
    def gsh(self) -> bytes:
        """The file of --filetype=gsh."""
        return self._required(_native.GSH, 'compile with loader="gx2" for this file')

    @property
    def assembly(self) -> str:
        """The text of --filetype=asm."""
        return self._required(_native.ASSEMBLY, "there is no assembly").decode()

    @property
    def reflection(self) -> dict[str, Any] | None:
        """For a shader, what --reflect writes."""
        text = self._file(_native.REFLECTION)
        return json.loads(text) if text else None

    @cached_property
    def kernels(self) -> tuple[Kernel, ...]:
        """In the order of the source."""

        def kernel(record: _native.Kernel) -> Kernel:
            parameters = tuple(Parameter(own.offset, own.size) for own in record.parameters[: record.parameter_count])
            facts: list[Any] = [None if (value := getattr(record, fact)) == _native.NONE else value for fact in _native.FACTS]
            return Kernel(record.name.decode(), parameters, *facts)

        return tuple(map(kernel, self._records(library.amdopt_object_kernel)))

    @property
    def warnings(self) -> tuple[Diagnostic, ...]:
        """Those that `compile` has issued."""
        return tuple(map(diagnostic_of, self._records(library.amdopt_object_warning)))

    def launch(self, kernel: str, global_size: Size, local_size: Size, *arguments: object) -> None:
        """Runs a kernel on the strict simulator. The sizes count work-items, along one to three axes.

        An array is a buffer, and gets what the kernel writes; so is a bytearray or a memoryview. A numpy scalar, or bytes,
        is a value. `Local(size)` is local memory, and None a null pointer.
        """
        sizes = [_axes(global_size), _axes(local_size)]
        if len(sizes[0]) != len(sizes[1]):
            raise LaunchError("both sizes need the same one, two or three axes")
        records, memories, read_only = (_native.Argument * len(arguments))(), [], []
        for index, (record, argument) in enumerate(zip(records, arguments)):
            if argument is None:
                record.kind = _native.NULL
            elif isinstance(argument, Local):
                record.kind, record.size = _native.LOCAL, uint32(argument.size)
            else:
                record.kind, view = _view_of(argument, index)
                memories.append((c_char * view.nbytes).from_buffer(bytearray(view) if view.readonly else view))
                record.bytes, record.size = addressof(memories[-1]), view.nbytes
                read_only += [(index, view, memories[-1])] if view.readonly else []
        axes = [(c_uint32 * len(size))(*size) for size in sizes]
        check(library.amdopt_launch(self._handle, c_string(kernel), len(sizes[0]), *axes, records, len(records)))
        for index, view, copy in read_only:
            if view.tobytes() != bytes(copy):
                raise LaunchError(f"the kernel has written to argument {index}, which is read-only")


def _axes(size: Size) -> list[int]:
    return [uint32(operator.index(axis)) for axis in (size if isinstance(size, Sequence) else [size])]


def _view_of(argument: Any, index: int) -> tuple[int, memoryview]:
    """With whether it is a buffer or a value."""
    try:
        view = memoryview(argument)
    except TypeError:
        advice = "an array, or a scalar of the kernel's type, such as numpy.int32(1) or numpy.float32(1)"
        raise TypeError(f"argument {index} is a {type(argument).__name__}: pass {advice}") from None
    if not view.c_contiguous:
        raise ValueError(f"argument {index} is not contiguous: pass numpy.ascontiguousarray of it")
    is_value = isinstance(argument, bytes) or view.ndim == 0 and view.readonly
    return _native.VALUE if is_value else _native.BUFFER, view
