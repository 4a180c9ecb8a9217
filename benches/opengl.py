#!/usr/bin/env python3
"""Draw with OpenGL what `amdopt draw` draws for the same arguments. Needs Mesa's EGL, PyOpenGL and Pillow."""

import argparse
import ctypes
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

os.environ.update(PYOPENGL_PLATFORM="egl", EGL_PLATFORM="surfaceless", GALLIVM_PERF="no_aos_sampling,no_rho_approx")

from OpenGL import EGL, GL
from OpenGL.GL import shaders
from PIL import Image

CORNERS = [(0, 0), (1, 0), (0, 1), (1, 1)]
TARGETS = {
    GL.GL_SAMPLER_1D: GL.GL_TEXTURE_1D,
    GL.GL_SAMPLER_2D: GL.GL_TEXTURE_2D,
    GL.GL_SAMPLER_2D_SHADOW: GL.GL_TEXTURE_2D,
    GL.GL_SAMPLER_2D_RECT: GL.GL_TEXTURE_RECTANGLE,
    GL.GL_SAMPLER_2D_ARRAY: GL.GL_TEXTURE_2D_ARRAY,
    GL.GL_SAMPLER_3D: GL.GL_TEXTURE_3D,
    GL.GL_SAMPLER_CUBE: GL.GL_TEXTURE_CUBE_MAP,
}
VECTORS = {GL.GL_FLOAT: 1, GL.GL_FLOAT_VEC2: 2, GL.GL_FLOAT_VEC3: 3, GL.GL_FLOAT_VEC4: 4}
INTEGERS = {GL.GL_INT: "1i", GL.GL_INT_VEC2: "2i", GL.GL_INT_VEC3: "3i", GL.GL_INT_VEC4: "4i", GL.GL_BOOL: "1i", GL.GL_UNSIGNED_INT: "1ui"}
MATRICES = {GL.GL_FLOAT_MAT2: 2, GL.GL_FLOAT_MAT3: 3, GL.GL_FLOAT_MAT4: 4}


@contextmanager
def frame(width: int, height: int) -> Iterator[None]:
    display = EGL.eglGetDisplay(EGL.EGL_DEFAULT_DISPLAY)
    EGL.eglInitialize(display, None, None)
    EGL.eglBindAPI(EGL.EGL_OPENGL_API)
    context = EGL.eglCreateContext(display, EGL.EGLConfig(), EGL.EGL_NO_CONTEXT, None)
    EGL.eglMakeCurrent(display, EGL.EGL_NO_SURFACE, EGL.EGL_NO_SURFACE, context)
    colors = GL.glGenRenderbuffers(1)
    GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, colors)
    GL.glRenderbufferStorage(GL.GL_RENDERBUFFER, GL.GL_RGBA8, width, height)
    GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, GL.glGenFramebuffers(1))
    GL.glFramebufferRenderbuffer(GL.GL_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0, GL.GL_RENDERBUFFER, colors)
    GL.glViewport(0, 0, width, height)
    GL.glClear(GL.GL_COLOR_BUFFER_BIT)
    try:
        yield
    finally:
        EGL.eglMakeCurrent(display, EGL.EGL_NO_SURFACE, EGL.EGL_NO_SURFACE, EGL.EGL_NO_CONTEXT)
        EGL.eglDestroyContext(display, context)


def vertex_shader_for(fragment: str) -> str:
    """What `amdopt draw` does without one."""
    inputs = re.findall(r"^(?:in|varying) vec2 (\w+);", fragment, re.MULTILINE)
    declarations, assignments = ("".join(form.format(name) for name in inputs) for form in ("out vec2 {};", "{} = at;"))
    return f"#version 130\n{declarations}void main() {{ gl_Position = gl_Vertex; vec2 at = gl_Vertex.xy * .5 + .5; {assignments} }}"


def compile_stage(suffix: str, text: str) -> int:
    return int(shaders.compileShader(text, GL.GL_VERTEX_SHADER if suffix == ".vert" else GL.GL_FRAGMENT_SHADER))


def link(paths: list[Path]) -> int:
    texts = {path.suffix: path.read_text() for path in paths}
    texts.setdefault(".vert", vertex_shader_for(texts[".frag"]))
    program = int(GL.glCreateProgram())
    for suffix, text in texts.items():
        GL.glAttachShader(program, compile_stage(suffix, text))
    GL.glLinkProgram(program)
    if not GL.glGetProgramiv(program, GL.GL_LINK_STATUS):
        raise RuntimeError(GL.glGetProgramInfoLog(program))
    return program


def upload(kind: int, picture: Image.Image) -> None:
    target, (width, height) = TARGETS[kind], picture.size
    GL.glBindTexture(target, GL.glGenTextures(1))
    squares = [picture.crop((0, top, width, top + width)) for top in range(0, height, width)]
    upright = picture.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
    rgba = (0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE)
    if kind == GL.GL_SAMPLER_2D_SHADOW:
        depths = [byte / 255 for byte in upright.getchannel("R").tobytes()]
        GL.glTexImage2D(target, 0, GL.GL_DEPTH_COMPONENT32F, width, height, 0, GL.GL_DEPTH_COMPONENT, GL.GL_FLOAT, depths)
        GL.glTexParameteri(target, GL.GL_TEXTURE_COMPARE_MODE, GL.GL_COMPARE_REF_TO_TEXTURE)
    elif target == GL.GL_TEXTURE_1D:
        GL.glTexImage1D(target, 0, GL.GL_RGBA32F, width, *rgba, picture.tobytes())
    elif target == GL.GL_TEXTURE_CUBE_MAP:
        for face, square in enumerate(squares):
            GL.glTexImage2D(GL.GL_TEXTURE_CUBE_MAP_POSITIVE_X + face, 0, GL.GL_RGBA32F, width, width, *rgba, square.tobytes())
    elif target in (GL.GL_TEXTURE_3D, GL.GL_TEXTURE_2D_ARRAY):
        slices = b"".join(square.transpose(Image.Transpose.FLIP_TOP_BOTTOM).tobytes() for square in squares)
        GL.glTexImage3D(target, 0, GL.GL_RGBA32F, width, width, len(squares), *rgba, slices)
    else:
        GL.glTexImage2D(target, 0, GL.GL_RGBA32F, width, height, *rgba, upright.tobytes())
    has_levels = kind not in (GL.GL_SAMPLER_2D_SHADOW, GL.GL_SAMPLER_2D_RECT)
    if has_levels:
        GL.glGenerateMipmap(target)
    GL.glTexParameteri(target, GL.GL_TEXTURE_MIN_FILTER, GL.GL_LINEAR_MIPMAP_LINEAR if has_levels else GL.GL_LINEAR)
    for axis in (GL.GL_TEXTURE_WRAP_S, GL.GL_TEXTURE_WRAP_T, GL.GL_TEXTURE_WRAP_R):
        repeats = has_levels and target != GL.GL_TEXTURE_CUBE_MAP
        GL.glTexParameteri(target, axis, GL.GL_REPEAT if repeats else GL.GL_CLAMP_TO_EDGE)


def bind(program: int, uniforms: dict[str, str], textures: dict[str, str]) -> None:
    """At most one block, which holds floats."""
    block = (ctypes.c_float * 1024)()
    for index in range(GL.glGetProgramiv(program, GL.GL_ACTIVE_UNIFORMS)):
        full_name, _, kind = GL.glGetActiveUniform(program, index)
        name, location = bytes(full_name).rstrip(b"\0").decode().removesuffix("[0]"), GL.glGetUniformLocation(program, full_name)
        if name in textures:
            GL.glActiveTexture(GL.GL_TEXTURE0 + list(textures).index(name))
            upload(kind, Image.open(textures[name]).convert("RGBA"))
            GL.glUniform1i(location, list(textures).index(name))
        if name not in uniforms or name.startswith("gl_"):
            continue
        values = [float(text) for text in uniforms[name].split(",")]
        if location < 0:
            offset = ctypes.c_int()
            GL.glGetActiveUniformsiv(program, 1, ctypes.c_uint(index), GL.GL_UNIFORM_OFFSET, offset)
            block[offset.value // 4 : offset.value // 4 + len(values)] = [*values]
        elif kind in VECTORS:
            getattr(GL, f"glUniform{VECTORS[kind]}fv")(location, len(values) // VECTORS[kind], values)
        elif kind in MATRICES:
            getattr(GL, f"glUniformMatrix{MATRICES[kind]}fv")(location, len(values) // MATRICES[kind] ** 2, False, values)
        else:
            getattr(GL, f"glUniform{INTEGERS[kind]}v")(location, len(values) // int(INTEGERS[kind][0]), [*map(int, values)])
    GL.glBindBufferBase(GL.GL_UNIFORM_BUFFER, 0, GL.glGenBuffers(1))
    GL.glBufferData(GL.GL_UNIFORM_BUFFER, block, GL.GL_STATIC_DRAW)


def draw_rectangle(program: int, attributes: dict[str, str]) -> None:
    """An attribute that is given has a vector of floats for each corner."""
    positions = [2 * part - 1 for corner in CORNERS for part in corner]
    coordinates = (ctypes.c_float * 8)(*(part for corner in CORNERS for part in corner))
    for unit in range(8):
        GL.glClientActiveTexture(GL.GL_TEXTURE0 + unit)
        GL.glEnableClientState(GL.GL_TEXTURE_COORD_ARRAY)
        GL.glTexCoordPointer(2, GL.GL_FLOAT, 0, coordinates)
    arrays = {0: (ctypes.c_float * 8)(*positions)}
    for index in range(GL.glGetProgramiv(program, GL.GL_ACTIVE_ATTRIBUTES)):
        name, _, kind = GL.glGetActiveAttrib(program, index)
        location, given = GL.glGetAttribLocation(program, name), attributes.get(bytes(name).rstrip(b"\0").decode())
        if given:
            arrays[location] = (ctypes.c_float * (given.count(",") + 1))(*map(float, given.split(",")))
        elif location > 0 and kind == GL.GL_FLOAT_VEC2:
            arrays[location] = coordinates
    for location, array in arrays.items():
        GL.glEnableVertexAttribArray(location)
        GL.glVertexAttribPointer(location, len(array) // 4, GL.GL_FLOAT, False, 0, array)
    GL.glDrawArrays(GL.GL_TRIANGLE_STRIP, 0, 4)


def draw(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shaders", type=Path, nargs="+")
    parser.add_argument("--size", required=True)
    for flag in ("--uniform", "--texture", "--attribute"):
        parser.add_argument(flag, action="append", default=[])
    parser.add_argument("-o", dest="output", required=True)
    args = parser.parse_args(arguments)
    width, height = map(int, args.size.split("x"))
    uniforms, textures, attributes = (dict(text.split("=", 1) for text in texts) for texts in (args.uniform, args.texture, args.attribute))
    with frame(width, height):
        program = link(args.shaders)
        GL.glUseProgram(program)
        bind(program, uniforms, textures)
        draw_rectangle(program, attributes)
        pixels = GL.glReadPixels(0, 0, width, height, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE)
    Image.frombytes("RGBA", (width, height), bytes(pixels)).transpose(Image.Transpose.FLIP_TOP_BOTTOM).save(args.output)


if __name__ == "__main__":
    draw(sys.argv[1:])
