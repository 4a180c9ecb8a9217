#!/usr/bin/env python3
"""Compile the shaders of Debian's packages that real_shaders.toml lists, and hold their pictures against llvmpipe's.

A shader counts if Mesa compiles it, or if it is for Vulkan. Each is drawn beside a made-up other stage, with made-up
uniforms, attributes and textures. Those for Vulkan are only compiled. The run fails if the shaders that are refused or
differ are not exactly those that the list explains.
"""

import argparse
import json
import random
import re
import sys
import tempfile
import tomllib
import zipfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import opengl
from common import CACHE, command_line, run, unpack
from PIL import Image
from shaders import differences, make_texture

SIDE = 32
# A picture agrees if at most this many pixels are further than this from llvmpipe's, of 255.
OUTLIERS, TOLERANCE = SIDE * SIDE // 100, 3
TEXTURES = {"1D": "1d", "2D": "2d", "2DRect": "rectangle", "2DShadow": "depth", "Cube": "cube", "3D": "3d", "2DArray": "array"}
# OpenGL's own uniforms as they start, where that is not zero.
FIXED_STATE = {
    r"gl_LightSource\[0\]\.(diffuse|specular)": "1,1,1,1", r"gl_LightSource\[\d\]\.position": "0,0,1,0",
    r"gl_LightSource\[\d\]\.halfVector": "0,0,1,1", r"gl_LightSource\[\d\]\.constantAttenuation|gl_Fog\.(density|end|scale)|gl_NormalScale": "1",
    r"gl_(\w+Material|LightModel)\.ambient": ".2,.2,.2,1", r"gl_\w+Material\.diffuse": ".8,.8,.8,1",
    r"gl_(\w+Material|LightSource\[\d\])\.(ambient|diffuse|specular|emission)": "0,0,0,1",
}
Variable = dict[str, Any]


@dataclass(frozen=True)
class Shader:
    name: str
    suffix: str
    data: bytes
    is_for_vulkan: bool


def shaders_of(source: dict[str, Any], root: Path) -> Iterator[Shader]:
    folder = zipfile.Path(root / source["archive"], source["folder"] + "/") if "archive" in source else root / source["folder"]
    files: list[Any] = [folder]
    for path in files:
        files += sorted(path.iterdir(), key=str) if path.is_dir() else []
        if not path.is_file() or not re.fullmatch(source["files"], path.name):
            continue
        name, data = f"{source['package']}{str(path).removeprefix(str(folder).rstrip('/'))}", path.read_bytes()
        if path.name.endswith(".spv"):
            yield Shader(name, ".spv", data, True)
            continue
        text = data.decode("latin-1").encode("ascii", "replace").decode()
        # What the program does to its shaders before it compiles them.
        for pattern, replacement in source.get("edits", []):
            text = re.sub(pattern, replacement, text)
        missing = [f"uniform {declaration};\n" for declaration in source.get("uniforms", [])
                   if re.search(rf"\b{declaration.split()[1]}\b", text) and not re.search(rf"\b{declaration}\b", text)]
        text = source.get("before", "") + "".join(missing) + text + source.get("after", "")
        yield Shader(name, ".vert" if re.search(r"vert|\.vs$", path.name) else ".frag", text.encode(), "/vk/" in name)


def shape(variable: Variable) -> tuple[int, int]:
    """Rows and columns."""
    size = int(variable["type"][-1]) if variable["type"][-1].isdigit() else 1
    return size, size if "mat" in variable["type"] else 1


def uniform_values(uniform: Variable) -> str | None:
    if uniform["name"].startswith("gl_"):
        return next((values for pattern, values in FIXED_STATE.items() if re.fullmatch(pattern, uniform["name"])), None)
    (rows, columns), choose = shape(uniform), random.Random(uniform["name"]).uniform
    indices = range(rows * columns * uniform.get("count", 1))
    if columns > 1:
        return ",".join(f"{0.9 * (index % rows**2 % (rows + 1) == 0) + choose(-0.05, 0.05):.3f}" for index in indices)
    return ",".join(f"{choose(0.25, 1):.3f}" if re.match("float|vec", uniform["type"]) else "1" for _ in indices)


def elements(variable: Variable) -> list[str]:
    """Each vector of it."""
    names = [f"{variable['name']}[{index}]" for index in range(variable["count"])] if "count" in variable else [variable["name"]]
    columns = shape(variable)[1]
    return [f"{name}[{column}]" for name in names for column in range(columns)] if columns > 1 else names


def other_stage(text: str, reflection: Variable) -> str:
    """A fragment shader gets a slope for each input. A vertex shader's outputs are summed up into a colour."""
    is_vertex = reflection["stage"] == "fragment"
    version = re.search(r"(?m)^\s*#\s*version\s+(100|3\d0 es)", text)
    is_old = version is not None and version[1] == "100"
    lines, body = [f"#version {version[1] if version else 130}", "precision highp float;"], []
    for index, own in enumerate(own for own in reflection["inputs" if is_vertex else "outputs"] if own["active"]):
        rows, is_float = shape(own)[0], re.match("float|vec|mat", own["type"])
        flat = "" if is_float and not re.search(rf"\bflat\b[^;]*\b{own['name']}\b", text) else "flat "
        if not own["name"].startswith("gl_"):
            qualifier = "varying" if is_old else flat + ("out" if is_vertex else "in")
            length = f"[{own['count']}]" if "count" in own else ""
            lines.append(f"{qualifier} {own['type']} {own['name']}{length};")
        for number, name in enumerate(elements(own), index):
            if is_vertex:
                slope = f"(vec4(at, 1. - at.x * .5, 1.) * .8 + {number % 5 / 25:.2f}).{'xyzw'[:rows]}"
                body.append(f"{re.sub('^gl_(?=.*Color)', 'gl_Front', name)} = {slope if is_float else own['type'] + '(1)'};")
            elif "Back" not in name and (name in text or "gl_TexCoord" not in name):
                body.append(f"sum.{'xyzw'[:rows]} += {'float' if rows == 1 else f'vec{rows}'}({name.replace('gl_Front', 'gl_')});")
    if is_vertex:
        lines.append(f"{'attribute' if is_old else 'in'} vec2 corner;")
        body.insert(0, "gl_Position = vec4(corner, 0., 1.); vec2 at = corner * .5 + .5;")
    else:
        lines += [] if is_old else ["out vec4 summed;"]
        body = ["vec4 sum = vec4(0.);", *body, f"{'gl_FragColor' if is_old else 'summed'} = sin(sum * 2. + 1.) * .5 + .5;"]
    return "\n".join([*lines, "void main() {", *body, "}"])


def draw_flags(reflection: Variable, folder: Path) -> list[str]:
    flags = [f"--size={SIDE}x{SIDE}"]
    flags += [f"--uniform={own['name']}={values}" for own in reflection["uniforms"] if (values := uniform_values(own))]
    for sampler in reflection["samplers"]:
        kind = TEXTURES[sampler["type"].removeprefix("sampler")]
        make_texture(kind, folder / f"{kind}.png")
        flags += [f"--texture={name}={folder / kind}.png" for name in elements(sampler)]
    for own in reflection["inputs"] if reflection["stage"] == "vertex" else []:
        if not own["name"].startswith("gl_") and re.match("float|vec", own["type"]):
            choose = random.Random(own["name"]).uniform
            corners = [(1.6 * x - 0.8 + choose(0, 0.1), 1.6 * y - 0.8 + choose(0, 0.1), choose(0.1, 0.3), 1) for x, y in opengl.CORNERS]
            flags.append(f"--attribute={own['name']}=" + ",".join(f"{part:.3f}" for corner in corners for part in corner[: shape(own)[0]]))
    return flags


def judge(args: argparse.Namespace, shader: Shader) -> tuple[str, str]:
    def amdopt(*words: str | Path) -> str:
        """Its error, if any."""
        done = run(args.amdopt, *words, f"--mcpu={args.cpu}")
        return " ".join(re.findall("error: .*", done.stderr)[:1]) or "failed" if done.returncode else ""

    with tempfile.TemporaryDirectory() as temporary:
        folder = args.keep / shader.name if args.keep else Path(temporary)
        folder.mkdir(parents=True, exist_ok=True)
        path, other = folder / f"shader{shader.suffix}", folder / ("other.frag" if shader.suffix == ".vert" else "other.vert")
        path.write_bytes(shader.data)
        try:
            with opengl.frame(1, 1):
                _ = shader.is_for_vulkan or opengl.compile_stage(shader.suffix, shader.data.decode())
        except RuntimeError as error:
            return "not a shader", " ".join(re.findall(r"error: [^\\]*", str(error.args[0]))[:1])
        if not re.search(rb"\bmain\b", shader.data):
            return "not a shader", "it has no main"
        if message := amdopt(path, "--verify-each", "--filetype=null", f"--reflect={folder / 'shader.json'}"):
            return "refused", message
        if shader.is_for_vulkan:
            return "compiled", ""
        reflection = json.loads((folder / "shader.json").read_text())
        other.write_text(other_stage(shader.data.decode(), reflection))
        try:
            draw = [str(path), str(other), *draw_flags(reflection, folder)]
            opengl.draw([*draw, "-o", str(folder / "llvmpipe.png")])
        except (RuntimeError, KeyError) as error:
            return "differs", f"llvmpipe draws nothing: {error!r:.200}"
        if message := amdopt("draw", *draw, "-o", folder / "amdopt.png"):
            return "differs", message
        apart = differences(folder / "llvmpipe.png", folder / "amdopt.png")
        if (outliers := sum(difference > TOLERANCE for difference in apart)) > OUTLIERS:
            return "differs", f"{outliers} pixels, by up to {max(apart)}"
        return "agrees" if Image.open(folder / "amdopt.png").getcolors(1) is None else "agrees in one colour", ""


def main() -> None:
    parser = command_line(__doc__, only="shaders")
    parser.add_argument("packages", nargs="*", help="default: all")
    parser.add_argument("--cpu", default="cypress")
    parser.add_argument("--keep", type=Path, help="a folder for the shaders and their pictures")
    parser.add_argument("--verbose", action="store_true", help="list the files that are no shaders too")
    args = parser.parse_args()
    listed, shaders = tomllib.loads(Path(__file__).with_suffix(".toml").read_text()), []
    for source in (source for source in listed["source"] if source["package"] in (args.packages or [source["package"]])):
        unpack(source["package"], CACHE)
        shaders += [shader for shader in shaders_of(source, CACHE) if re.search(args.only, shader.name)]
    tally: Counter[str] = Counter()
    with ProcessPoolExecutor() as pool:
        for shader, (verdict, detail) in zip(shaders, pool.map(partial(judge, args), shaders)):
            cause = next((known["cause"] for known in listed.get("known", []) if re.fullmatch(known["shaders"], shader.name)), None)
            is_expected = (verdict in ("refused", "differs")) == (cause is not None)
            tally.update([verdict] if is_expected else [verdict, "unexpected"])
            if cause or not is_expected or detail and args.verbose:
                print(f"{'' if is_expected else 'UNEXPECTED '}{shader.name}: {verdict}: {cause if cause and is_expected else detail}", flush=True)
    count = len(shaders) - tally["not a shader"]
    print(f"{count - tally['refused']} of {count} shaders compile for {args.cpu};", ", ".join(f"{n} {what}" for what, n in tally.most_common()))
    sys.exit(1 if tally["unexpected"] or not count else 0)


if __name__ == "__main__":
    main()
