"""The declarations of include/amdopt.h. ctypes lets go of the interpreter's lock for each call."""

from ctypes import CDLL, POINTER, Structure, c_char_p, c_size_t, c_uint32, c_void_p
from pathlib import Path

UNKNOWN_CHIP, WRONG_RULES, WRONG_INPUT, FAILED_LAUNCH, FAULT, MISUSE = range(1, 7)
LINE_TABLES, UNIFORM_BLOCKS = 1, 2
LOADERS = {"elf": 0, "clover": 1, "gx2": 2}
ELF, HSACO, CLOVER, GSH, ASSEMBLY, REFLECTION = range(6)
BUFFER, NULL, LOCAL, VALUE = range(4)
NONE = 0xFFFF_FFFF
FACTS = (
    "registers", "scalar_registers", "groups", "instructions", "code_bytes", "occupancy", "scratch_bytes", "local_bytes",
    "largest_group",
)


class Message(Structure):
    _fields_ = (("text", c_char_p), ("file", c_char_p), ("line", c_uint32), ("column", c_uint32), ("kind", c_uint32))


class Source(Structure):
    _fields_ = (("name", c_char_p), ("bytes", c_char_p), ("size", c_size_t))


class Parameter(Structure):
    _fields_ = (("offset", c_uint32), ("size", c_uint32))


class Kernel(Structure):
    _fields_ = (
        ("name", c_char_p), ("parameters", POINTER(Parameter)), ("parameter_count", c_size_t), *((fact, c_uint32) for fact in FACTS),
    )


class Argument(Structure):
    _fields_ = (("kind", c_uint32), ("bytes", c_void_p), ("size", c_size_t))


def _load() -> CDLL:
    own = CDLL(str(Path(__file__).with_name("libamdopt.so")))
    error, handle, result, sizes = POINTER(Message), c_void_p, POINTER(c_void_p), POINTER(c_uint32)
    for name, returned, *parameters in (
        ("version", c_char_p),
        ("error_free", None, error),
        ("compiler_new", error, c_char_p, c_uint32, c_uint32, c_char_p, result),
        ("compiler_free", None, handle),
        ("compile", error, handle, c_uint32, POINTER(Source), c_size_t, result),
        ("object_load", error, c_char_p, c_size_t, result),
        ("object_free", None, handle),
        ("object_file", error, handle, c_uint32, result, POINTER(c_size_t)),
        ("object_kernel", POINTER(Kernel), handle, c_size_t),
        ("object_warning", POINTER(Message), handle, c_size_t),
        ("launch", error, handle, c_char_p, c_size_t, sizes, sizes, POINTER(Argument), c_size_t),
    ):
        function = getattr(own, f"amdopt_{name}")
        function.restype, function.argtypes = returned, parameters
    return own


library = _load()
