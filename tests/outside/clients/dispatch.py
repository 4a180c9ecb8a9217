"""dispatch.py BINARY MODULE.ll: loads a program binary, sets the arguments that the module's kernel declares, and launches it."""

import ctypes
import re
import sys
from ctypes import byref, c_size_t, c_void_p
from pathlib import Path
from typing import Any

opencl = ctypes.CDLL("libOpenCL.so.1")


def call(name: str, *arguments: Any) -> None:
    if status := getattr(opencl, name)(*arguments):
        sys.exit(f"{name} fails with {status}")


def create(name: str, *arguments: Any) -> c_void_p:
    function, status = getattr(opencl, name), ctypes.c_int()
    function.restype = c_void_p
    handle = function(*arguments, byref(status))
    return sys.exit(f"{name} fails with {status.value}") if status.value else c_void_p(handle)


binary, module = Path(sys.argv[1]).read_bytes(), Path(sys.argv[2]).read_text()
platform, device = c_void_p(), c_void_p()
call("clGetPlatformIDs", 1, byref(platform), None)
call("clGetDeviceIDs", platform, c_size_t(4), 1, byref(device), None)
context = create("clCreateContext", None, 1, byref(device), None, None)
queue = create("clCreateCommandQueue", context, device, c_size_t(0))
program = create("clCreateProgramWithBinary", context, 1, byref(device), byref(c_size_t(len(binary))), byref(ctypes.c_char_p(binary)), None)
call("clBuildProgram", program, 0, None, None, None, None)
name, parameters = re.findall(r"(?m)^define .*amdgpu_kernel void @(\w+)\((.*%[\w.]+)?\)", module)[0]
kernel = create("clCreateKernel", program, name.encode())
zeros = ctypes.create_string_buffer(4096)
for index, parameter in enumerate(re.findall(r"(?:^|, )(.*?) %[\w.]+(?=,|$)", parameters)):
    if value := re.match(r"(?:<(\d+) x )?(i\d+|float|double)\b", parameter):
        lanes, bits = int(value[1] or 1), {"float": 32, "double": 64}.get(value[2]) or int(value[2][1:])
        call("clSetKernelArg", kernel, index, c_size_t((lanes + (lanes == 3)) * bits // 8), zeros)
    elif re.search(r"by(val|ref)\(|^%", parameter):
        # The IR does not spell out a structure's size, but just one must be accepted.
        (size,) = [size for size in range(1, 4096) if not opencl.clSetKernelArg(kernel, index, c_size_t(size), zeros)]
    elif "addrspace(3)" in parameter:
        call("clSetKernelArg", kernel, index, c_size_t(64), None)
    else:
        call("clSetKernelArg", kernel, index, c_size_t(8), byref(create("clCreateBuffer", context, c_size_t(1), c_size_t(4096), None)))
required = re.search(r"!reqd_work_group_size (!\d+)", module)
sizes = re.findall(r"i32 (\d+)", re.findall(rf"(?m)^{required[1]} = .*", module)[0]) if required else ["256", "1", "1"]
group = (c_size_t * 3)(*map(int, sizes))
call("clEnqueueNDRangeKernel", queue, kernel, 3, None, group, group, 0, None, None)
call("clFinish", queue)
