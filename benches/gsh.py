"""Read a .gsh file by the layout of wut's structures, and hold each field against the shaders' reflection."""

import struct
from typing import Any

Fields = dict[str, Any]

# Each field with its number of words, as in wut's gx2/shaders.h. A list is a count and a pointer.
COMMON = "size program mode uniformBlocks:2 uniformVars:2 initialValues:2 loopVars:2 samplerVars:2"
VERTEX = f"""sq_pgm_resources_vs vgt_primitiveid_en spi_vs_out_config num_spi_vs_out_id spi_vs_out_id:10 pa_cl_vs_out_cntl
    sq_vtx_semantic_clear num_sq_vtx_semantic sq_vtx_semantic:32 vgt_strmout_buffer_en vgt_vertex_reuse_block_cntl
    vgt_hos_reuse_depth {COMMON} attribVars:2 ringItemsize hasStreamOut streamOutStride:4 gx2rBuffer:4"""
PIXEL = f"""sq_pgm_resources_ps sq_pgm_exports_ps spi_ps_in_control_0 spi_ps_in_control_1 num_spi_ps_input_cntl
    spi_ps_input_cntls:32 cb_shader_mask cb_shader_control db_shader_control spi_input_z {COMMON} gx2rBuffer:4"""
# The kinds of a stage's two blocks, its structure, and the size that wut asserts for that.
STAGES = {"vertex": (3, 5, VERTEX, 0x134), "fragment": (6, 7, PIXEL, 0xE8)}
ENTRY_WORDS = {"uniformBlocks": 3, "uniformVars": 5, "initialValues": 5, "loopVars": 2, "samplerVars": 3, "attribVars": 4}
TYPES = {"bool": 1, "int": 2, "uint": 3, "float": 4, "vec2": 9, "vec3": 10, "vec4": 11, "ivec2": 15, "ivec3": 16, "ivec4": 17,
         "mat2": 21, "mat3": 25, "mat4": 29}
# Those that wut names.
SAMPLER_TYPES = {"sampler1D": 0, "sampler2D": 1, "sampler3D": 3, "samplerCube": 4}
OFFSET = 0xFFFFF


def words(data: bytes, start: int, count: int) -> list[int]:
    return list(struct.unpack_from(f">{count}I", data, start))


def blocks_of(file: bytes) -> dict[int, bytes]:
    assert file[:4] == b"Gfx2" and words(file, 4, 4) == [32, 7, 1, 2]
    blocks, at = {}, 32
    while at < len(file):
        header, major, _, kind, size = words(file, at + 4, 5)
        assert file[at : at + 4] == b"BLK{" and major == 1
        blocks[kind], at = file[at + header : at + header + size], at + header + size
    assert at == len(file) and list(blocks)[-1] == 1
    return blocks


def structure(block: bytes, layout: str, size: int) -> Fields:
    """Every pointer must be among the relocations, and nothing else."""
    fields: Fields = {}
    at, pointers = 0, set()
    for name, _, count in (field.partition(":") for field in layout.split()):
        fields[name] = words(block, at, int(count)) if count else words(block, at, 1)[0]
        if name in ENTRY_WORDS:
            (length, pointer), each = fields[name], ENTRY_WORDS[name]
            starts = [(pointer & OFFSET) + 4 * each * index for index in range(length)]
            pointers |= {at + 4} if length else set()
            fields[name] = [words(block, start, each) for start in starts]
            for start, entry in zip(starts, fields[name]) if name not in ("initialValues", "loopVars") else ():
                pointers.add(start)
                entry[0] = block[entry[0] & OFFSET :].split(b"\0")[0].decode()
        at += 4 * int(count or 1)
    magic, *_, patch_count, patch_offset = words(block, len(block) - 40, 10)
    assert at == size and magic == int.from_bytes(b"}BLK")
    assert sorted(patch & OFFSET for patch in words(block, patch_offset & OFFSET, patch_count)) == sorted(pointers)
    assert all(words(block, pointer, 1)[0] >> 20 in (0xD06, 0xCA7) for pointer in pointers)
    return fields


def active_locations(variables: list[Fields]) -> list[int]:
    return sorted(own["location"] + index for own in variables if own["active"] for index in range(own.get("count", 1)))


def expected_fields(shader: Fields, code: bytes) -> Fields:
    def register(address: int) -> int:
        return int(shader["registers"].get(hex(address), 0))

    in_blocks = shader["uniform_mode"] == "blocks"
    buffers = [block["buffer"] for block in shader["blocks"]]
    fields = {
        "size": len(code), "program": 0, "mode": int(in_blocks), "gx2rBuffer": [0] * 4, "loopVars": [[0, 0x1000FFF]],
        "uniformBlocks": [[block["name"], block["buffer"], block["size"]] for block in shader["blocks"] if in_blocks],
        "uniformVars": [[own["name"], TYPES[own["type"]], own.get("count", 1), own["offset"] // (1 if in_blocks else 4),
                         buffers.index(own["buffer"]) if in_blocks else 0xFFFFFFFF] for own in shader["uniforms"]],
    }
    inputs, outputs = active_locations(shader["inputs"]), active_locations(shader["outputs"])
    if shader["stage"] == "fragment":
        return fields | {
            "sq_pgm_resources_ps": register(0x28850), "sq_pgm_exports_ps": register(0x28854),
            "spi_ps_in_control_0": register(0x286CC), "spi_ps_in_control_1": register(0x286D0),
            "num_spi_ps_input_cntl": register(0x286CC) & 63,
            "spi_ps_input_cntls": [register(0x28644 + 4 * index) for index in range(32)],
            "cb_shader_mask": sum(15 << 4 * target for target in outputs), "cb_shader_control": sum(1 << target for target in outputs),
            "db_shader_control": 0x10 | 0x40 * shader["kills"] | ("depth" in shader["builtins"]), "spi_input_z": register(0x286D8),
        }
    semantics = bytes(location + 1 for location in outputs or [0]).ljust(40, b"\xff")
    return fields | {
        "sq_pgm_resources_vs": register(0x28868), "vgt_primitiveid_en": 0, "spi_vs_out_config": max(len(outputs) - 1, 0) << 1,
        "num_spi_vs_out_id": max((len(outputs) + 3) // 4, 1), "spi_vs_out_id": list(struct.unpack("<10I", semantics)),
        "pa_cl_vs_out_cntl": register(0x2881C), "sq_vtx_semantic_clear": 0xFFFFFFFF << len(inputs) & 0xFFFFFFFF,
        "num_sq_vtx_semantic": len(inputs), "sq_vtx_semantic": inputs + [0xFF] * (32 - len(inputs)),
        "vgt_strmout_buffer_en": 0, "vgt_vertex_reuse_block_cntl": 14, "vgt_hos_reuse_depth": 16,
        "attribVars": [[own["name"], TYPES[own["type"]], own.get("count", 1), own["location"]] for own in shader["inputs"]],
        "ringItemsize": 0, "hasStreamOut": 0, "streamOutStride": [0] * 4,
    }


def check(file: bytes, reflection: list[Fields]) -> None:
    blocks = blocks_of(file)
    for shader in reflection:
        header, code, layout, size = STAGES[shader["stage"]]
        fields, expected = structure(blocks[header], layout, size), expected_fields(shader, blocks[code])
        samplers = fields.pop("samplerVars")
        assert len(samplers) == len(shader["samplers"])
        for (name, kind, location), own in zip(samplers, shader["samplers"]):
            assert (name, kind, location) == (own["name"], SAMPLER_TYPES.get(own["type"], kind), own["resource"])
        assert bool(fields.pop("initialValues")) == any("initial_dwords" in own for own in shader["uniforms"])
        wrong = {name: (value, expected[name]) for name, value in fields.items() if value != expected[name]}
        assert not wrong, f"{shader['stage']}: {wrong}"
