"""Seeded random kernels, in what C and OpenCL C have in common, free of undefined behaviour and of races."""

import random
from dataclasses import dataclass
from pathlib import Path

PRELUDE = Path(__file__).with_suffix(".h").read_text()
INTEGERS = {"schar": 8, "uchar": 8, "short": 16, "ushort": 16, "int": 32, "uint": 32, "long": 64, "ulong": 64}
EDGES = [0, 1, 2, 3, 7, 31, 32, 63, 127, 128, 255, 256, 0x7FFF, 0x8000, 0xFFFF, 0xFFFFFF, 1 << 24, (1 << 31) - 1, 1 << 31]
FLOAT_EDGES = [0x3F800000, 0xBF800000, 0x3F000000, 0x7F800000, 0xFF800000, 0x7FC00000, 0x7F7FFFFF, 0x4B000000, 0x4F000000]
INPUTS, COUNTERS, SLICE, HASHES = 64, 4, 16, 8


@dataclass(frozen=True)
class Kernel:
    text: str
    size: int
    groups: int
    scalar: int
    inputs: list[int]

    @property
    def outputs(self) -> int:
        return COUNTERS + (SLICE + HASHES) * self.size * self.groups

    def host_macros(self) -> list[str]:
        values = {"SIZE": self.size, "GROUPS": self.groups, "SCALAR": self.scalar, "OUTPUTS": self.outputs}
        return [f"-DINPUT={','.join(map(hex, self.inputs))}", *(f"-D{name}={value}" for name, value in values.items())]

    def test_header(self, expected: str) -> str:
        """In piglit's format, as comments of LLVM IR."""
        lines = [
            *("/*!", "[test]", "kernel_name: test", f"global_size: {self.size * self.groups}", f"local_size: {self.size}"),
            f"arg_in: 0 buffer uint[{self.outputs}] repeat 0",
            f"arg_out: 0 buffer uint[{self.outputs}] {expected}",
            f"arg_in: 1 buffer uint[{INPUTS}] {' '.join(map(hex, self.inputs))}",
            *(f"arg_in: 2 uint {self.size}", f"arg_in: 3 uint {self.scalar}", "!*/"),
        ]
        return "".join(f"; {line}\n" for line in lines)


class Generator:
    def __init__(self, seed: int, has_doubles: bool) -> None:
        self.rng = random.Random(seed)
        self.floats = ["float", "double"] if has_doubles else ["float"]
        self.types = [*INTEGERS, "int", "uint", "uint", *self.floats, "float"]
        self.variables: list[tuple[str, str]] = []
        self.counters = 0
        # The labels after the loops that are open.
        self.exits: list[str] = []
        self.in_helper = False

    def number(self, bits: int) -> int:
        edge = self.rng.choice(EDGES) << self.rng.choice([0, 0, 0, bits - 32 if bits > 32 else 0])
        ordinary = self.rng.getrandbits(23) | self.rng.randrange(120, 140) << 23 | self.rng.getrandbits(1) << 31
        choices = [edge, edge, -edge, ~edge, self.rng.getrandbits(bits), self.rng.choice(FLOAT_EDGES), ordinary]
        return self.rng.choice(choices) % (1 << bits)

    def index(self, length: int) -> str:
        return str(self.rng.randrange(length)) if self.rng.random() < 0.3 else f"{self.value('uint', 1)} % {length}u"

    def place(self) -> tuple[str, str]:
        """Something that can be assigned to, and its type."""
        if self.in_helper or self.rng.random() < 0.65:
            return self.rng.choice(self.variables)
        name, length, ty = self.rng.choice([
            ("own[{}]", SLICE, "uint"), ("alias[{}]", 4, "uint"), ("((global uchar *)own)[{}]", 4 * SLICE, "uchar"),
            ("((global any_ushort *)own)[{}]", 2 * SLICE, "ushort"), ("((global any_ulong *)own)[{}]", SLICE // 2, "ulong"),
            ("words[{}]", 8, "uint"), ("pointer[{}]", 4, "uint"), ("bytes[{}]", 11, "schar"), ("lanes[{}]", 4, "uint"),
            ("records[{}].wide", 2, "ulong"), ("records[1].parts[{}]", 3, "short"), ("records[{}].tag", 2, "uchar"),
        ])
        return name.format(self.index(length)), ty

    def convert(self, text: str, source: str, target: str) -> str:
        if source in self.floats and target in INTEGERS:
            if self.rng.random() < 0.4:
                return f"({target})bits_{source}({text})"
            is_unsigned = target.startswith("u")
            bound = f"0x1p{INTEGERS[target] - (not is_unsigned)}f"
            return f"({{ {source} x = {text}; x > -{'1.f' if is_unsigned else bound} && x < {bound} ? ({target})x : 1; }})"
        if source in INTEGERS and target in self.floats and self.rng.random() < 0.4:
            return f"from_{target}({text})"
        return f"tame_{target}({text})" if source == "double" and target == "float" else f"({target}){text}"

    def leaf(self, ty: str) -> str:
        kind = self.rng.random()
        if kind < 0.2:
            if ty in INTEGERS:
                return f"({ty}){self.number(INTEGERS[ty]):#x}ul"
            return f"({ty})from_float({self.number(32):#x}u)"
        if kind < 0.3 and not self.in_helper:
            return self.convert(self.rng.choice(["id", "scalar", f"in[{self.index(INPUTS)}]", f"table[{self.index(5)}]"]), "uint", ty)
        return self.convert(*(self.place() if kind < 0.5 else self.rng.choice(self.variables)), ty)

    def condition(self, depth: int = 1) -> str:
        ty, kind = self.rng.choice(self.types), self.rng.random()
        if kind < 0.2 and depth:
            return f"({self.condition(0)} {self.rng.choice(['&&', '||', '^', '&'])} !{self.condition(0)})"
        if kind < 0.4:
            return f"(({self.value('uint', depth)} & {1 << self.rng.randrange(6)}) != 0)"
        return f"({self.value(ty, depth)} {self.rng.choice(['<', '<=', '>', '>=', '==', '!='])} {self.value(ty, 0)})"

    def value(self, ty: str, depth: int) -> str:
        if depth <= 0 or self.rng.random() < 0.25:
            return f"(({ty}){self.leaf(ty)})"
        a, b, kind = self.value(ty, depth - 1), self.value(ty, depth - 1), self.rng.random()
        if kind < 0.1:
            return f"({ty})({self.condition(depth - 1)} ? {a} : {b})"
        if kind < 0.2:
            other = self.rng.choice(self.types)
            return f"(({ty}){self.convert(self.value(other, depth - 1), other, ty)})"
        form = self.rng.choice(self.float_forms(ty) if ty in self.floats else self.integer_forms(ty))
        return f"({{ {ty} a{depth} = {a}, b{depth} = {b}; ({ty})({form.replace('@a', f'a{depth}').replace('@b', f'b{depth}')}); }})"

    def float_forms(self, ty: str) -> list[str]:
        suffix = "f" if ty == "float" else ""
        calls = [f"{name}{suffix}(@a)" for name in ("sqrt", "floor", "ceil", "trunc", "rint", "round", "fabs")]
        # The minimum of the two zeros may be either, until a zero is added.
        calls += [f"fma{suffix}(@a, @b, -@a)", f"fmin{suffix}(@a, @b) + 0", f"fmax{suffix}(@a, @b) + 0"]
        forms = [*(f"@a {op} @b" for op in "++--**/"), "-@a", "@a < @b ? @a : @b", *(f"__builtin_{call}" for call in calls)]
        return [f"tame_{ty}({form})" for form in forms]

    def integer_forms(self, ty: str) -> list[str]:
        bits, count = INTEGERS[ty], self.rng.randrange(1, INTEGERS[ty])
        wide, suffix = ("ulong", "l") if bits == 64 else ("uint", "")
        unsigned = f"(u{ty.removeprefix('u').replace('schar', 'char')})@a"
        return [
            *(f"({wide})@a {op} ({wide})@b" for op in "++--**&|^"),
            *(f"{op}_{ty}(@a, {divisor})" for op in ("div", "rem") for divisor in ("@b", f"{self.number(bits):#x}ul")),
            *(f"{shifted} {amount}" for shifted in (f"({wide})@a <<", "@a >>") for amount in (f"(@b & {bits - 1})", count)),
            f"({wide}){unsigned} << (@b & {bits - 1}) | {unsigned} >> (-({wide})@b & {bits - 1})",
            f"@a >> {count} & {(1 << self.rng.randrange(1, bits)) - 1:#x}",
            f"({wide})(@a & 0xffffff) * (@b & 0xfff) + @b",
            f"(ulong)@a * (ulong)@b >> {min(bits, 32)}",
            *("@a < @b ? @a : @b", "@a > @b ? @a : @b", f"@a < 0 ? -({wide})@a : @a", f"@a > @b ? ({wide})@a - @b : 0"),
            *("(@a > @b) - (@a < @b)", "@a & @b | ~@a & 0x5a5a5a5a", "~@a", "__builtin_add_overflow(@a, @b, &@b)"),
            *(f"__builtin_popcount{suffix}(@a)", f"__builtin_bswap{max(bits, 16)}(@a)"),
            *(f"@a ? __builtin_{name}{suffix}(@a) : 99" for name in ("clz", "ctz")),
        ]

    def counter(self) -> str:
        self.counters += 1
        return f"i{self.counters}"

    def block(self, depth: int, most: int = 4) -> str:
        return "{\n" + "".join(f"{self.statement(depth)}\n" for _ in range(self.rng.randint(1, most))) + "}"

    def statement(self, depth: int) -> str:
        kind = self.rng.randrange(24 if depth else 15)
        if kind < 2 and self.exits:
            return f"if {self.condition()} {self.rng.choice(['break', 'continue', f'goto {self.rng.choice(self.exits)}'])};"
        if 2 <= kind < 5 and not self.in_helper:
            return self.memory_statement()
        if kind < 18:
            place, ty = self.place()
            return f"{place} = {self.value(ty, self.rng.randint(1, 3))};"
        if kind < 20:
            return f"if {self.condition()} {self.block(depth - 1)}" + self.rng.choice(["", f" else {self.block(depth - 1)}"])
        if kind == 20:
            span = self.rng.choice([10, 10, 10, 40])
            labels = [*(f"case {case}" for case in self.rng.sample(range(span), self.rng.randint(span // 5, span // 2))), "default"]
            depth = depth if span == 10 else 1
            arms = (f"{label}: {self.block(depth - 1, 2)}{self.rng.choice(['', ' break;', ' break;'])}\n" for label in labels)
            return f"switch ({self.value('uint', 1)} % {span}) {{\n{''.join(arms)}}}"
        return self.tangle(depth) if kind == 21 else self.loop(depth)

    def loop(self, depth: int) -> str:
        count, bound = self.counter(), self.index(5)
        self.exits.append(f"after_{count}")
        body = self.block(depth - 1)
        return f"for ({count} = {bound}; {count}-- > 0;) {body}\n{self.exits.pop()}:;"

    def tangle(self, depth: int) -> str:
        """A cycle with several entries."""
        turns, parts = self.counter(), range(self.rng.randint(2, 3))
        jumps = [f"if ({turns}++ < 5 && {self.condition()}) goto {turns}_{self.rng.choice(parts)};" for _ in parts]
        bodies = (f"{turns}_{part}: {self.block(depth - 1, 2)}\n{jumps[part]}\n" for part in parts)
        return f"{turns} = 0;\nif {self.condition()} goto {turns}_{parts[-1]};\n{''.join(bodies)}"

    def memory_statement(self) -> str:
        word, (name, ty) = self.value("uint", 1), self.rng.choice(self.variables)
        # Each counter gets one kind of update, so their order does not matter.
        shared = self.rng.choice(["add(out", "xor(out + 1", "or(out + 2", "sub(out + 3", "add(sums", "xor(sums + 1"])
        rows = (f"in[(int)(lid % 2 + {self.rng.randrange(4)}) * pitch + {self.rng.randrange(-1, 3)} + (int)(id % 9 + 1)]" for _ in range(5))
        run = range(self.rng.randint(2, 4))
        return self.rng.choice([
            f"{name} = ({ty})({' ^ '.join(rows)});",
            " ".join(f"alias[{at}] = {self.rng.choice(['', 'alias[0] +', f'in[id % 50 + {at}] +'])} id * {at + 3};" for at in run),
            f"__sync_fetch_and_{shared}, {word});",
            f"{name} = ({ty})__sync_fetch_and_add(own + {self.index(SLICE)}, {word});",
            f"{name} = ({ty})__sync_val_compare_and_swap(own + {self.index(SLICE)}, own[{self.index(SLICE)}], {word});",
            f"alias = own + {self.index(SLICE - 3)};",
            f"pointer = {self.condition()} ? words + {self.index(5)} : others;",
            f"records[{self.index(2)}] = helper(records[{self.index(2)}], {word});",
            f"lanes = lanes {self.rng.choice('+*^')} (quad){{{word}, lanes[3], 5, lanes[0]}} >> {self.rng.randrange(9)};",
            f"*(global quad *)(own + 4 * ({self.index(SLICE // 4)})) += lanes;",
            f"__builtin_memmove(bytes + {self.index(4)}, bytes + 2, {self.rng.randint(1, 7)});",
        ])

    def exchange(self) -> str:
        name, ty = self.rng.choice(self.variables)
        width, other = self.rng.randint(1, 4), self.counter()
        writes = "".join(f"cells[lid * {width} + {at}] = {self.value('uint', 1)};\n" for at in range(width))
        reads = " - ".join(f"cells[{other} * {width} + {at}]" for at in range(width))
        text = f"{writes}BARRIER;\n{other} = {self.value('uint', 1)} % size;\n{name} = ({ty})({reads});\nBARRIER;"
        count = self.counter()
        return self.rng.choice([text, f"for ({count} = 0; {count} < scalar % 3; {count}++) {{\n{self.block(1)}\n{text}\n}}"])

    def declare(self, count: int, source: str) -> str:
        self.variables = [(f"v{index}", self.rng.choice(self.types)) for index in range(count)]
        starts = (self.convert(source.format(self.rng.randrange(INPUTS), self.rng.randrange(4)), "uint", ty) for _, ty in self.variables)
        return "".join(f"{ty} {name} = {start};\n" for (name, ty), start in zip(self.variables, starts))

    def digest(self, targets: list[str]) -> str:
        bits = (f"bits_{ty}({name})" if ty in self.floats else name for name, ty in self.variables)
        return "".join(f"{targets[at % len(targets)]} += fold({text}) * {2 * at + 1};\n" for at, text in enumerate(bits))

    def with_counters(self, body: str) -> str:
        return f"uint {', '.join(f'i{index}' for index in range(self.counters + 1))};\n{body}"

    def kernel(self) -> Kernel:
        self.in_helper = True
        helper = self.declare(3, "(x + r.last * {} + r.parts[{} % 3])") + self.block(2) + self.digest(["r.wide", "r.last"])
        helper, self.in_helper = self.with_counters(helper), False
        body = self.declare(self.rng.choice([4, 8, 12, 48]), f"in[({{}} + id * {{}}) % {INPUTS}]")
        body += "".join(f"{self.block(3, 8)}\n{self.exchange()}\n" for _ in range(self.rng.randint(0, 2))) + "BARRIER;\n"
        body += self.block(3, 8) + self.block(3) + "\nBARRIER;\nhashes[0] = sums[0] ^ sums[1];\n"
        body += f"if ({self.condition()} && id % 5 == 1) return;\n" + self.digest([f"hashes[{at}]" for at in range(1, HASHES)])
        size, groups = self.rng.choice([(1, 3), (7, 2), (24, 2), (64, 1), (72, 1), (100, 1)])
        text = f"""{PRELUDE}
constant uint table[] = {{{', '.join(hex(self.number(32)) for _ in range(5))}}};
static inline uint fold(ulong x) {{ return x ^ x >> 32 << 1; }}
static {self.rng.choice(['', '__attribute__((noinline))'])} Record helper(Record r, uint x) {{\n{helper}return r;\n}}

{self.rng.choice(['', f'__attribute__((reqd_work_group_size({size}, 1, 1)))'])}
kernel void test(global uint *out, global const uint *in, uint size, uint scalar) {{
SHARED uint cells[512], sums[2];
int pitch = scalar % 11;
uint lid = LOCAL_ID, id = GROUP_ID * size + lid, words[8] = {{id, 5}}, others[4] = {{1, 2, 3, 4}}, *pointer = others;
global uint *own = out + {COUNTERS} + id * {SLICE + HASHES}, *alias = own, *hashes = own + {SLICE};
schar bytes[11] = {{0}};
quad lanes = {{id, scalar, 7, in[lid % {INPUTS}]}};
Record records[2] = {{{{1, {{2, 3, 4}}, 5, 6}}, {{id}}}};
if (lid == 0) sums[0] = sums[1] = 0;
BARRIER;
{self.with_counters(body)}
hashes[1] += words[id % 8] + others[id % 4] + bytes[id % 11] + lanes[id % 4] + fold(records[id % 2].wide) + records[1].parts[id % 3];
}}
"""
        return Kernel(text, size, groups, self.rng.randrange(100), [self.number(32) for _ in range(INPUTS)])
