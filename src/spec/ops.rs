//! What the row of an op says.

use super::*;
use serde::Deserialize;

/// The index of an op's row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OpCode(pub u16);

impl OpCode {
    pub const fn index(self) -> usize {
        self.0 as usize
    }
}

/// As the MODE register numbers them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Rounding {
    #[default]
    Nearest,
    Up,
    Down,
    TowardZero,
}

impl Rounding {
    pub fn from_bits(bits: u32) -> Rounding {
        [Rounding::Nearest, Rounding::Up, Rounding::Down, Rounding::TowardZero][bits as usize % 4]
    }
}

/// The most operands that a row may have.
pub const MAX_OPERANDS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Dialect {
    Generic,
    Amdil,
    R600,
    Gcn,
}

impl Dialect {
    pub const ALL: [Dialect; 4] = [Dialect::Generic, Dialect::Amdil, Dialect::R600, Dialect::Gcn];

    pub fn is_machine(self) -> bool {
        matches!(self, Dialect::R600 | Dialect::Gcn)
    }

    pub fn name(self) -> &'static str {
        match self {
            Dialect::Generic => "generic",
            Dialect::Amdil => "amdil",
            Dialect::R600 => "r600",
            Dialect::Gcn => "gcn",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Trait {
    /// The first two operands can be swapped.
    Commutes,
    /// Has no `means`: the interpreter and the prover each know it by name.
    Primitive,
    /// Always replaced by its meaning, so no rule ever sees it.
    Shorthand,
    /// Has no fixed signature: the verifier and the interpreter know it by name.
    Structural,
    /// Ends a block.
    Terminator,
    /// Keeps its order with the ops that write.
    Reads,
    /// Keeps its order, and stays when its result is unused.
    Writes,
    /// The result is only within a bound of the meaning.
    Approximate,
    /// The result is wider than the operand.
    Widens,
    /// The result is narrower than the operand.
    Narrows,
    /// The result may differ between work-items even where the operands do not.
    Divergent,
    /// Is no function of a lane's operands: it has no `means`, and the simulator or the ABI's pass knows it by name.
    Special,
    /// One operand shares the result's register: the first of a scalar op, and otherwise the last.
    Tied,
    /// Has no VOP3 form.
    ShortOnly,
    /// Writes the low half of its register, and keeps the high half.
    KeepsHigh,
    /// Its last operand is EXEC, which receives the result, while the destination receives the old EXEC.
    SavesExec,
    /// With `SavesExec`: the destination receives the new EXEC instead.
    GivesNewExec,
    /// A packed instruction whose last operand and result are not packed.
    Reduces,
    /// The base of this scalar access is a resource descriptor.
    TakesResource,
    /// Reads its operands in the other pixels of the quad too, whether or not those are active.
    Neighbours,
    /// A DS instruction that moves data between lanes, and touches no memory.
    CrossesLanes,
    /// What it does depends on which lanes run it together, so it stays in its region.
    Convergent,
    /// It does more than its meaning says, so no rule may use it.
    Unstated,
    /// Its meaning holds only if its operands are the same in all lanes.
    NeedsUniform,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Implicit {
    Vcc,
    Scc,
    M0,
}

/// How a machine op is encoded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Form {
    /// Not an instruction.
    #[default]
    Abstract,
    /// Folded into the instructions that use it.
    Source,
    Alu,
    /// One ALU instruction in each of several vector slots, with sources of its own.
    Slots,
    Lds,
    Fetch,
    Texture,
    Rat,
    Scratch,
    ControlFlow,
    AluClause,
    Sop1,
    Sop2,
    Sopk,
    Sopc,
    Sopp,
    /// SMRD before gfx8.
    Smem,
    /// Numbered as in VOP3. The number says whether it has a VOP1, VOP2 or VOPC form too.
    Valu,
    /// VOP3P. The meaning is that of whole registers, as `op_sel` puts them together.
    Packed,
    /// A packed instruction whose operands may each be one half, twice.
    Halves,
    Ds,
    /// MUBUF, FLAT or GLOBAL, as the address space and the chip require. The three share their opcodes.
    Vmem,
    /// Logic on conditions, which the scalar unit does on a bit for each lane.
    Mask,
    /// Becomes no instruction, or several. The result is in the bank of its operands, or in SGPRs if it has none.
    Pseudo,
}

impl Form {
    pub fn is_encoded(self) -> bool {
        !matches!(self, Form::Abstract | Form::Source | Form::Slots | Form::Halves | Form::Mask | Form::Pseudo)
    }

    pub fn is_salu(self) -> bool {
        matches!(self, Form::Sop1 | Form::Sop2 | Form::Sopk | Form::Sopc)
    }

    /// Runs once for the wave, so that it can take uniform operands alone.
    pub fn is_scalar(self) -> bool {
        self.is_salu() || self == Form::Smem
    }

    pub fn is_valu(self) -> bool {
        matches!(self, Form::Valu | Form::Packed | Form::Halves)
    }

    pub fn is_vector(self) -> bool {
        self.is_valu() || matches!(self, Form::Ds | Form::Vmem)
    }
}

/// The slots of a TeraScale group that can take an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
pub enum Unit {
    Absent,
    AnySlot,
    Vector,
    Trans,
    SlotX,
    /// Repeated in x, y and z, and in w if the result goes there.
    ThreeSlots,
    FourSlots,
    /// In x and y, or in all four vector slots, which work together.
    Together,
}

/// Where a machine op leaves its result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub enum Storage {
    #[default]
    Register,
    Predicate,
    AddressRegister,
    LdsQueue,
    ReturnBuffer,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Any,
    Integer,
    Float,
    /// An f16 in the low half of a dword.
    Half,
}

/// An operand or a result.
#[derive(Clone, Copy, Debug)]
pub struct Port {
    pub name: &'static str,
    pub class: Class,
    pub width: Width,
    /// Must be a constant.
    pub immediate: bool,
    /// Must be in SGPRs, or a constant.
    pub scalar: bool,
}

impl Port {
    #[inline]
    pub fn is_condition(&self) -> bool {
        self.width.fixed() == 1
    }

    /// The width of the float that modifiers take it for.
    pub fn float_width(&self, widths: Widths) -> u8 {
        if self.class == Class::Half { 16 } else { self.width.resolve(widths) }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Op {
    pub name: &'static str,
    pub dialect: Dialect,
    /// The op that stands for this one in the e-graph: itself, unless it is shared with `generic`.
    pub canonical: OpCode,
    /// The `amdil` op that shares this one's row.
    pub twin: Option<OpCode>,
    pub operands: List<Port>,
    pub results: List<Port>,
    pub type_variables: u8,
    pub traits: u32,
    /// The registers that it reads, and those that it writes, without naming them.
    pub reads: List<Implicit>,
    pub writes: List<Implicit>,
    pub steps: List<Step>,
    pub means: Option<StepId>,
    /// Where this is false, the result is unspecified.
    pub defined: Option<StepId>,
    /// How far any lowering of an approximate op may err, and on which operands that is promised.
    pub within: Claim,
    pub over: Option<StepId>,
    /// The widths at which rules lower the op. At any other, `legalize` replaces it by its meaning.
    pub native: List<u8>,
    pub cost: u8,
    pub needs: Features,
    pub form: Form,
    pub storage: Storage,
    pub code: ByGeneration<Option<u16>>,
    pub unit: ByGeneration<Unit>,
    /// For memory instructions: the channel of the data register that holds each operand after the index.
    /// For the form `Slots`: the numbers of each slot's operands.
    pub channels: ByGeneration<&'static str>,
    /// The form of a returning atomic that drops the old value.
    pub plain: Option<OpCode>,
    /// The op that gives the instruction's second result: SCC, or a carry for each lane.
    pub flag: Option<OpCode>,
    /// The op that says what an integer instruction does with its clamp bit set.
    pub clamped: Option<OpCode>,
    /// The op that gives the same result with the first two operands swapped.
    pub swapped: Option<OpCode>,
    /// The op that does this one on both halves of a dword.
    pub packed: Option<OpCode>,
    /// The instruction that computes it: itself, unless it is a flag, logic on masks, rounded or of the form `Slots`.
    pub instruction: OpCode,
    /// The [`Rounding`] that is set around the instruction.
    pub rounding: u8,
    /// What follows `llvm.amdgcn.` in the name of an intrinsic that is this op, or nothing.
    pub intrinsic: &'static str,
    /// Its name in assembly, where that is not its mnemonic.
    pub spelled: List<(Generation, &'static str)>,
}

impl Op {
    #[inline]
    pub fn is(&self, wanted: Trait) -> bool {
        self.traits >> wanted as u16 & 1 != 0
    }

    #[inline]
    pub fn has_effect(&self) -> bool {
        self.is(Trait::Reads) || self.is(Trait::Writes)
    }

    /// A bit, and not its opcode, says whether an atomic of this form returns the old value.
    pub fn returns_by_bit(&self) -> bool {
        matches!(self.form, Form::Vmem | Form::Smem)
    }

    /// It looks at other lanes, and at no memory.
    #[inline]
    pub fn is_wave_op(&self) -> bool {
        self.is(Trait::Convergent) && !self.is(Trait::Writes)
    }

    /// Whether its meaning is all that it does. It is not where an instruction keeps a part of its register, or changes EXEC.
    pub fn is_stated(&self) -> bool {
        ![Trait::Unstated, Trait::KeepsHigh, Trait::SavesExec].into_iter().any(|one| self.is(one))
    }

    pub fn mnemonic(&self) -> &'static str {
        &self.name[self.dialect.name().len() + 1..]
    }

    /// Several results count as one value, the first in its low bits.
    #[inline]
    pub fn result_width(&self) -> Width {
        match *self.results {
            [single] => single.width,
            _ => Width::Bits(self.results.iter().map(|port| port.width.fixed()).sum()),
        }
    }

    pub fn exists_in(&self, generation: Generation) -> bool {
        let is_encodable = self.code[generation].is_some() && self.unit[generation] != Unit::Absent;
        !self.dialect.is_machine() || self.dialect == generation.dialect() && (is_encodable || !self.form.is_encoded())
    }

    pub fn exists_on(&self, chip: &Chip) -> bool {
        self.exists_in(chip.generation) && chip.has(self.needs)
    }

    /// For the form `Slots`: the operands that are the sources of each slot, from x on.
    pub fn slot_operands(&self, generation: Generation) -> impl Iterator<Item = impl Iterator<Item = usize>> {
        let slots = self.channels[generation].split_whitespace();
        slots.map(|digits| digits.bytes().map(|digit| usize::from(digit - b'0')))
    }

    pub fn spelling(&self, generation: Generation) -> &'static str {
        self.spelled.iter().rfind(|(since, _)| *since <= generation).map_or(self.mnemonic(), |(_, name)| name)
    }

    /// Whether the type variables can have these widths.
    pub fn accepts(&self, widths: Widths) -> Result<(), &'static str> {
        let mut floats = self.operands.iter().chain(self.results.iter()).filter(|port| port.class == Class::Float);
        if floats.any(|port| ![16, 32, 64].contains(&port.width.resolve(widths))) {
            Err("needs a float of 16, 32 or 64 bits")
        } else if self.is(Trait::Widens) && widths[1] <= widths[0] {
            Err("needs a result wider than its operand")
        } else if self.is(Trait::Narrows) && widths[1] >= widths[0] {
            Err("needs a result narrower than its operand")
        } else {
            Ok(())
        }
    }
}
