#!/usr/bin/env python3
"""Hold the shaders of shaders.toml against Mesa.

Each must draw on the simulator what llvmpipe draws. For the Wii U it is drawn from its .gsh file alone, in both
uniform modes, and gsh.py checks the file's fields. With --shim, the words that Mesa's r600 compiler
prints for each must also decode, encode back and pass our checks, and its ALU groups and registers
are listed beside ours. The shim is libradeon_noop_drm_shim.so of Debian's mesa-drm-shim.
"""

import argparse
import json
import math
import re
import struct
import sys
import tempfile
import tomllib
from pathlib import Path
from typing import Any

import gsh
import opengl
from common import Done, command_line, run
from PIL import Image, ImageChops

HERE = Path(__file__).parent
SIDE = 64
TEXTURE_SIZES = {"2d": (32, 32), "rectangle": (24, 20), "depth": (32, 32), "cube": (16, 96), "3d": (8, 64), "array": (16, 48), "1d": (32, 1)}
# Mesa 22.3 goes on after a kill; Mesa 25 ends the clause there, as we do.
MESA_DEVIATION = re.compile(r"\[ends-clause\].*`KILL")
MESA_CHIPS = {"r600": "RV610", "rv770": "RV770", "cypress": "CYPRESS", "cayman": "CAYMAN"}
WII_U = {"latte": [], "latte-blocks": ["--uniform-mode=blocks"]}


def succeed(*command: str | Path, env: dict[str, str] | None = None) -> Done:
    done = run(*command, env=env)
    if done.returncode:
        sys.exit(f"{' '.join(map(str, command))}\n{done.stderr[-2000:]}")
    return done


def make_texture(kind: str, path: Path) -> None:
    """Smooth waves that tile, with other phases in each square."""
    width, height = TEXTURE_SIZES[kind]

    def channel(x: int, y: int, index: int) -> int:
        turns = ((index % 2 + 1) * x + (index // 2 + 1) * y) / width + 0.3 * index + 0.17 * (y // width)
        return round(127.5 + 110 * math.sin(2 * math.pi * turns))

    texels = bytes(channel(x, y, index) for y in range(height) for x in range(width) for index in range(4))
    Image.frombytes("RGBA", (width, height), texels).save(path)


def arguments(name: str, settings: dict[str, Any], folder: Path) -> list[str]:
    for kind in settings.get("textures", {}).values():
        make_texture(kind, folder / f"{kind}.png")
    return [
        *map(str, sorted((HERE / "shaders").glob(f"{name}.*"))),
        f"--size={SIDE}x{SIDE}",
        *(f"--uniform={key}={','.join(map(str, values))}" for key, values in settings.get("uniforms", {}).items()),
        *(f"--texture={key}={folder / kind}.png" for key, kind in settings.get("textures", {}).items()),
    ]


def differences(a: Path, b: Path) -> list[int]:
    """For each pixel, that of its worst channel."""
    channels = ImageChops.difference(Image.open(a), Image.open(b)).tobytes()
    return [max(channels[at : at + 4]) for at in range(0, len(channels), 4)]


def mesa_programs(log: str) -> dict[str, tuple[bytes, int]]:
    """By stage, the code and the registers of the user's shaders. Mesa's own have other names."""
    programs = {}
    for stage, text in re.findall(r"shader: MESA_SHADER_(\w+)\n(?:source_sha1.*\n)?name: GLSL\d+\n((?s:.*?))(?=\nshader: |\Z)", log):
        if header := re.search(r"bytecode (\d+) dw -- (\d+) gprs((?s:.*?))\n-----", text):
            dwords = [0] * int(header[1])
            for at, words in re.findall(r"^ ?(\d{4,})((?: [0-9A-F]{8})+)", header[3], re.MULTILINE):
                dwords[int(at) : int(at) + len(words.split())] = (int(word, 16) for word in words.split())
            programs[{"VERTEX": ".vert", "FRAGMENT": ".frag"}[stage]] = (struct.pack(f"<{len(dwords)}I", *dwords), int(header[2]))
    return programs


def compare_code(args: argparse.Namespace, cpu: str, draw: list[str], folder: Path) -> list[int]:
    """Groups and registers: ours, then Mesa's."""
    env = {"LD_PRELOAD": args.shim, "RADEON_GPU_ID": MESA_CHIPS[cpu], "R600_DEBUG": "vs,ps"}
    env |= {"MESA_LOADER_DRIVER_OVERRIDE": "r600", "MESA_SHADER_CACHE_DISABLE": "true"}
    # The shim reports an old kernel, with which Mesa offers only GLSL 1.30.
    env |= {"MESA_GL_VERSION_OVERRIDE": "3.3COMPAT", "MESA_GLSL_VERSION_OVERRIDE": "330"}
    programs = mesa_programs(succeed(sys.executable, HERE / "opengl.py", *draw, "-o", folder / "none.png", env=env).stderr)
    rows = []
    for path in (Path(word) for word in draw if not word.startswith("-")):
        code, registers = programs[path.suffix]
        (folder / "mesa.bin").write_bytes(code)
        theirs = succeed(args.amdopt, "dis", "--reencode", f"--raw={MESA_CHIPS[cpu]}", folder / "mesa.bin")
        for warning in theirs.stderr.splitlines():
            if not MESA_DEVIATION.search(warning):
                sys.exit(f"{path.name} on {cpu}: {warning}")
        ours = succeed(args.amdopt, f"--mcpu={MESA_CHIPS[cpu]}", path).stdout
        rows.append((ours.count("{"), int(re.findall(r"registers=(\d+)", ours)[0]), theirs.stdout.count("{"), registers))
    return [sum(column) for column in zip(*rows)]


def in_gsh_file(args: argparse.Namespace, cpu: str, draw: list[str], folder: Path) -> list[str]:
    """The same arguments, with the file in place of the sources."""
    sources = [Path(word) for word in draw if not word.startswith("-")]
    if len(sources) == 1:
        sources.append(folder / "plain.vert")
        sources[1].write_text(opengl.vertex_shader_for(sources[0].read_text()))
    file, reflection = folder / "program.gsh", folder / "program.json"
    succeed(args.amdopt, "--mcpu=latte", "--filetype=gsh", *WII_U[cpu], *sources, "-o", file, f"--reflect={reflection}")
    gsh.check(file.read_bytes(), json.loads(reflection.read_text()))
    return [str(file), *(word for word in draw if word.startswith("-"))]


def main() -> None:
    parser = command_line(__doc__, only="shaders")
    parser.add_argument("--cpu", action="append", choices=[*MESA_CHIPS, *WII_U], help="all by default")
    parser.add_argument("--shim", default="")
    parser.add_argument("--keep", type=Path, help="a folder for the pictures")
    args = parser.parse_args()
    cases = {name: case for name, case in tomllib.loads((HERE / "shaders.toml").read_text()).items() if re.search(args.only, name)}
    failures, totals = 0, {cpu: [0] * 4 for cpu in args.cpu or [*MESA_CHIPS, *WII_U]}
    with tempfile.TemporaryDirectory() as temporary:
        folder = args.keep or Path(temporary)
        for name, settings in cases.items():
            draw = arguments(name, settings, folder)
            opengl.draw([*draw, "-o", f"{folder / name}.png"])
            for cpu, total in totals.items():
                own = in_gsh_file(args, cpu, draw, folder) if cpu in WII_U else [f"--mcpu={cpu}", *draw]
                succeed(args.amdopt, "draw", *own, "-o", folder / f"{name}-{cpu}.png")
                apart = differences(folder / f"{name}.png", folder / f"{name}-{cpu}.png")
                outliers = sum(difference > settings.get("tolerance", 2) for difference in apart)
                agrees = outliers <= settings.get("outliers", 0)
                failures += not agrees
                line = f"{'ok  ' if agrees else 'FAIL'} {name:<11}{cpu:<13} worst {max(apart):>3}, {outliers:>3} outliers"
                if args.shim and cpu in MESA_CHIPS:
                    counts = compare_code(args, cpu, draw, folder)
                    total[:] = map(sum, zip(total, counts))
                    line += "; groups {0} (Mesa {2}), registers {1} ({3})".format(*counts)
                print(line, flush=True)
    for cpu, total in [(cpu, total) for cpu, total in totals.items() if any(total)]:
        print(f"{cpu}: groups {total[0]} (Mesa {total[2]}), registers {total[1]} ({total[3]})")
    print(f"{len(cases) * len(totals) - failures} of {len(cases) * len(totals)} pictures agree")
    sys.exit(1 if failures or not cases else 0)


if __name__ == "__main__":
    main()
