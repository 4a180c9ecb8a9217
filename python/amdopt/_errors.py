"""What can go wrong, and where."""

from dataclasses import dataclass
from typing import Any

from . import _native


@dataclass(frozen=True)
class Diagnostic:
    """A message, and the place that it is about. Lines and columns count from 1, and columns count bytes."""

    message: str
    file: str | None = None
    line: int | None = None
    column: int | None = None

    def __str__(self) -> str:
        place = ":".join(str(part) for part in (self.file, self.line, self.column) if part is not None)
        return f"{place}: {self.message}" if place else self.message


class Error(Exception):
    """The base of amdopt's errors. It is raised itself for a fault in amdopt, and not in its input."""


class CompileError(Error):
    """The source or the rules are wrong, or need what the chip or amdopt lacks."""

    def __init__(self, diagnostic: Diagnostic) -> None:
        super().__init__(diagnostic)
        self.message, self.file, self.line, self.column = diagnostic.message, diagnostic.file, diagnostic.line, diagnostic.column


class LaunchError(Error):
    """The launch does not fit the kernel, or the simulator has stopped it."""


class CompileWarning(UserWarning):
    """It has compiled, and may still not run."""


def diagnostic_of(message: _native.Message) -> Diagnostic:
    return Diagnostic(message.text.decode(), message.file and message.file.decode(), message.line or None, message.column or None)


def check(error: Any) -> None:
    """Raises what a function of the library has returned, unless that is null."""
    if not error:
        return
    kind, diagnostic = error.contents.kind, diagnostic_of(error.contents)
    _native.library.amdopt_error_free(error)
    if kind in (_native.WRONG_RULES, _native.WRONG_INPUT):
        raise CompileError(diagnostic)
    classes = {_native.UNKNOWN_CHIP: ValueError, _native.MISUSE: ValueError, _native.FAILED_LAUNCH: LaunchError}
    raise classes.get(kind, Error)(diagnostic.message)


def c_string(text: str) -> bytes:
    if "\0" in text:
        raise ValueError(f"{text[:40]!r} has a zero byte")
    return text.encode()


def uint32(number: int) -> int:
    """ctypes would cut it down in silence."""
    if not 0 <= number < 1 << 32:
        raise ValueError(f"{number} is not between 0 and 2**32")
    return number
